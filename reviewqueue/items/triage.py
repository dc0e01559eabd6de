"""Claims, assignments, snoozes and comments. They say who should decide, never who may."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

from django.db.models import Q
from django.utils import timezone

from reviewqueue import audit
from reviewqueue.core import access
from reviewqueue.core.access import Actor
from reviewqueue.core.locks import require_thread_lock
from reviewqueue.core.transactions import write_transaction
from reviewqueue.items import queries, recheck
from reviewqueue.lib.errors import Conflict, Invalid
from reviewqueue.models import AuditEvent, Group, Handling, Item
from reviewqueue.notifications import outbox

CLAIM = timedelta(minutes=15)
LONGEST_COMMENT = 10_000


def of(item: Item) -> Handling:
    """The item's handling, without a claim or a snooze that has expired."""
    handling = getattr(item, "handling", None) or Handling(item_id=item.pk)
    now = timezone.now()
    if handling.claimed_until and handling.claimed_until <= now:
        handling.claimer, handling.claimed_until = None, None
    if handling.snoozed_until and handling.snoozed_until <= now:
        handling.snoozed_until = None
    return handling


def claim(actor: Actor, item_id: int) -> None:
    with _changing(actor, item_id, "item.claimed") as (_, handling, _facts):
        if handling.claimer and handling.claimer_id != actor.user_id:
            raise Conflict(f"{handling.claimer.username} claimed it first.")
        handling.claimer_id, handling.claimed_until = actor.user_id, timezone.now() + CLAIM


def release(actor: Actor, item_id: int) -> None:
    with _changing(actor, item_id, "item.released") as (item, handling, _facts):
        if handling.claimer and handling.claimer_id != actor.user_id and not actor.is_admin:
            raise Conflict(f"Only {handling.claimer.username} or an admin can release it.")
        handling.claimer, handling.claimed_until = None, None
        recheck.schedule(item)  # A default answer may have waited for it.


def set_assignee(
    actor: Actor,
    item: Item,
    person: Any,
    group: Group | None,
    *,
    cause: str = "",
    covering_for: Any = None,
) -> None:
    """`cause` is for the record: "redraft", "away" or "back", where nobody chose the person."""
    require_thread_lock(item.thread_id)
    handling, wanted = stored(item), (person, group, covering_for)
    if (handling.assignee, handling.group, handling.covering_for) == wanted:
        return
    is_news = (handling.assignee, handling.group) != (person, group)
    handling.assignee, handling.group, handling.covering_for = wanted
    handling.save()
    item.handling = handling
    _mark_changed(item)
    if is_news and (person or group):
        outbox.note(outbox.Occasion.ASSIGNED, item)
        given_to = outbox.holders(Handling(assignee=person, group=group))
        outbox.note_for(given_to & ~Q(pk=actor.user_id or 0), outbox.Occasion.ASSIGNED, item)
    more = {
        "to_group": group and group.name,
        "cause": cause,
        "away": covering_for and covering_for.username,
    }
    facts: dict[str, Any] = {name: fact for name, fact in more.items() if fact}
    audit.record("item.assigned", actor, item=item, to=person and person.username, **facts)


def keep_for(item: Item, group: Group | None) -> None:
    """The item also counts as that group's, whoever it is assigned to."""
    require_thread_lock(item.thread_id)
    Handling.objects.filter(item=item).update(kept_for=group)


def release_after_approval(actor: Actor, item: Item) -> None:
    """Drops the claim and the assignment of someone who has approved an item that needs more."""
    require_thread_lock(item.thread_id)
    row = Handling.objects.filter(item=item)
    row.filter(claimer_id=actor.user_id or 0).update(claimer=None, claimed_until=None)
    row.filter(assignee_id=actor.user_id or 0).update(assignee=None, covering_for=None)
    row.filter(covering_for_id=actor.user_id or 0).update(assignee=None, covering_for=None)
    _mark_changed(item)


def end_snooze(item: Item) -> None:
    require_thread_lock(item.thread_id)
    Handling.objects.filter(item=item).update(snoozed_until=None)


def snooze(actor: Actor, item_id: int, period: timedelta | None) -> None:
    """Takes it out of everyone's open view for a while. None brings it back."""
    kind = "item.snoozed" if period else "item.woken"
    with _changing(actor, item_id, kind) as (_, handling, facts):
        handling.snoozed_until = timezone.now() + period if period else None
        if handling.snoozed_until:
            facts["until"] = handling.snoozed_until.isoformat()


@write_transaction()
def comment(actor: Actor, item_id: int, text: str) -> None:
    item = access.ItemAccess.load(actor, item_id).locked().item
    if not text.strip():
        raise Invalid("Write the comment first.")
    if len(text) > LONGEST_COMMENT:
        raise Invalid(f"A comment holds up to {LONGEST_COMMENT:,} characters.")
    if item.erased_at:
        raise Conflict("This item has been erased, so you cannot comment on it.")
    _mark_changed(item)
    audit.record("item.commented", actor, item=item, content=audit.keep({"comment": text}))


def comments(item: Item) -> list[AuditEvent]:
    return queries.comments(item.pk)


@contextmanager
def _changing(
    actor: Actor, item_id: int, kind: str
) -> Iterator[tuple[Item, Handling, dict[str, Any]]]:
    with write_transaction():
        item = open_and_locked(actor, item_id)
        handling = of(item)
        facts: dict[str, Any] = {}
        yield item, handling, facts
        handling.save()
        _mark_changed(item)
        audit.record(kind, actor, item=item, **facts)


def open_and_locked(actor: Actor, item_id: int) -> Item:
    item = access.ItemAccess.load(actor, item_id).locked().item
    if item.status != Item.Status.OPEN:
        raise Conflict("This item is no longer open.")
    return item


def stored(item: Item) -> Handling:
    return Handling.objects.filter(item=item).first() or Handling(item_id=item.pk)


def _mark_changed(item: Item) -> None:
    Item.objects.filter(pk=item.pk).update(changed_at=timezone.now())
