"""Claims, assignments, snoozes and comments. They say who should decide, never who may."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

from django.contrib.auth import get_user_model
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from reviewqueue import access, audit, lifecycle
from reviewqueue.access import Actor, Role
from reviewqueue.errors import Conflict, Invalid
from reviewqueue.models import AuditEvent, Handling, Inbox, Item

CLAIM = timedelta(minutes=15)
LONGEST_COMMENT = 10_000


def of(item: Item) -> Handling:
    """As it stands now: a claim or a snooze that has run out is gone."""
    handling = getattr(item, "handling", None) or Handling(item_id=item.pk)
    now = timezone.now()
    if handling.claimed_until and handling.claimed_until <= now:
        handling.claimer, handling.claimed_until = None, None
    if handling.snoozed_until and handling.snoozed_until <= now:
        handling.snoozed_until = None
    return handling


def assignable(inbox: Inbox) -> QuerySet[Any]:
    deciders = Q(role=Role.ADMIN) | Q(role=Role.REVIEWER, memberships__inbox=inbox)
    return get_user_model().objects.filter(deciders, is_active=True).distinct().order_by("username")


def claim(actor: Actor, item_id: int) -> None:
    with _changing(actor, item_id, "item.claimed") as (_, handling, _facts):
        if handling.claimer and handling.claimer_id != actor.user_id:
            raise Conflict(f"{handling.claimer.username} claimed it first.")
        handling.claimer_id, handling.claimed_until = actor.user_id, timezone.now() + CLAIM


def release(actor: Actor, item_id: int) -> None:
    with _changing(actor, item_id, "item.released") as (_, handling, _facts):
        if handling.claimer and handling.claimer_id != actor.user_id and not actor.is_admin:
            raise Conflict(f"Only {handling.claimer.username} or an admin can release it.")
        handling.claimer, handling.claimed_until = None, None


def assign(actor: Actor, item_id: int, username: str) -> None:
    """To nobody, when the name is blank."""
    with _changing(actor, item_id, "item.assigned") as (item, handling, facts):
        people = {person.username: person for person in assignable(item.inbox)}
        if username and username not in people:
            raise Invalid(f"{username!r} cannot decide in this inbox, so it cannot be theirs.")
        handling.assignee = people.get(username)
        facts["to"] = username or None


def snooze(actor: Actor, item_id: int, period: timedelta | None) -> None:
    """Takes it out of everyone's open view for a while. None brings it back."""
    kind = "item.snoozed" if period else "item.woken"
    with _changing(actor, item_id, kind) as (_, handling, facts):
        handling.snoozed_until = timezone.now() + period if period else None
        if handling.snoozed_until:
            facts["until"] = handling.snoozed_until.isoformat()


@transaction.atomic
def comment(actor: Actor, item_id: int, text: str) -> None:
    item = access.find_item(actor, item_id)
    access.require_decider(actor, item.inbox)
    if not text.strip():
        raise Invalid("Write the comment first.")
    if len(text) > LONGEST_COMMENT:
        raise Invalid(f"A comment holds up to {LONGEST_COMMENT:,} characters.")
    lifecycle.lock_thread(item.thread_id)
    _mark_changed(item)
    audit.record("item.commented", actor, item=item, content=audit.keep({"comment": text}))


def comments(item: Item) -> list[AuditEvent]:
    return list(item.events.filter(kind="item.commented").select_related("content").order_by("pk"))


@contextmanager
def _changing(
    actor: Actor, item_id: int, kind: str
) -> Iterator[tuple[Item, Handling, dict[str, Any]]]:
    with transaction.atomic():
        lifecycle.lock_thread(access.find_item(actor, item_id).thread_id)
        item = access.find_item(actor, item_id)
        access.require_decider(actor, item.inbox)
        if item.status != Item.Status.OPEN:
            raise Conflict("This item is no longer open.")
        handling = of(item)
        facts: dict[str, Any] = {}
        yield item, handling, facts
        handling.save()
        _mark_changed(item)
        audit.record(kind, actor, item=item, **facts)


def _mark_changed(item: Item) -> None:
    Item.objects.filter(pk=item.pk).update(changed_at=timezone.now())
