"""Removes what an agent and its reviewers wrote. Who decided, and when, stays on the record."""

from collections.abc import Sequence
from typing import Any

from django.apps import apps
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from reviewqueue import audit
from reviewqueue.audit import thread_events
from reviewqueue.core import access
from reviewqueue.core.access import Actor
from reviewqueue.core.locks import lock_free_rows, lock_thread, require_thread_lock
from reviewqueue.core.transactions import write_transaction
from reviewqueue.items.status import UNFINISHED, touch_thread
from reviewqueue.lib.errors import Conflict
from reviewqueue.models import (
    AuditEvent,
    Content,
    Delivery,
    Item,
    Sync,
    Thread,
)
from reviewqueue.models.fields import OnErase, erased_values
from reviewqueue.privacy import sqlite_vacuum
from reviewqueue.push import rows as push_rows

_UNFINISHED = {
    Item.Status.OPEN: "is still open. Answer it or end its thread first.",
    Item.Status.DECIDED: "has an answer on its way. Wait until it has been delivered.",
    Item.Status.FAILED: "failed, and needs a person. Resolve it under “Needs attention” first.",
    Item.Status.UNKNOWN: "may not have been delivered. Resolve it under “Needs attention” first.",
}


def erase(actor: Actor, item_id: int, *, whole_thread: bool = False) -> list[int]:
    """An admin's request: all of it or none. Gives the ids of the items that it covers."""
    access.require_admin(actor)
    asked = access.find_item(actor, item_id)
    with write_transaction():
        thread = lock_thread(asked.thread_id)
        items = covered(asked, whole_thread=whole_thread)
        if reason := why_not(items):
            raise Conflict(f"{reason} Nothing was erased.")
        clear(actor, thread, items, "request")
    return [item.pk for item in items]


def covered(item: Item, *, whole_thread: bool) -> list[Item]:
    items = Item.objects.filter(thread_id=item.thread_id).select_related("inbox", "thread")
    return list(items.order_by("pk") if whole_thread else items.filter(pk=item.pk))


def why_not(items: Sequence[Item]) -> str:
    """Blank when erasing them can neither lose an answer nor hide that one was executed."""
    if unfinished := [item for item in items if item.status in UNFINISHED]:
        item = unfinished[0]
        return f"Item {item.pk} {_UNFINISHED[Item.Status(item.status)]}"
    if flagged := [item for item in items if item.flagged]:
        return f"Item {flagged[0].pk} needs a person. Close it under “Needs attention” first."
    ids = [item.pk for item in items]
    if (
        held := Item.objects.filter(pk__in=ids)
        .exclude(pk__in=erasable().filter(pk__in=ids))
        .first()
    ):
        return (
            f"Item {held.pk} is still needed to deliver an answer, or by another question of the "
            "same step. Finish that first."
        )
    return ""


def erasable() -> QuerySet[Item]:
    # Asking again goes by the payloads of a step to warn of what would run a second time.
    copies = Delivery.objects.filter(item=OuterRef(OuterRef("pk"))).values("copy_id")
    same_step = Item.objects.filter(
        Q(checkpoint_id=OuterRef("checkpoint_id")) | Q(checkpoint_id__in=copies),
        thread=OuterRef("thread"),
        status__in=UNFINISHED,
    ).exclude(checkpoint_id="")
    watched = Delivery.objects.filter(item=OuterRef("pk"), due_at__isnull=False)
    finished = Item.objects.exclude(status__in=UNFINISHED).exclude(flagged=True)
    return finished.filter(~Exists(same_step), ~Exists(watched))


def clear(actor: Actor, thread: Thread, items: Sequence[Item], cause: str) -> None:
    """The items must be erasable."""
    require_thread_lock(thread.pk)
    changes = thread_events.events(
        thread_events.REQUESTS + thread_events.OUTCOMES, "thread", thread.key
    )
    if thread.items.filter(erased_at=None).exclude(pk__in=[item.pk for item in items]).exists():
        # A rewind's record marks the questions that come a second time, so it is erased last.
        changes = changes.exclude(kind=thread_events.REWIND)
    inbox_ids = {thread.inbox_id, *thread.items.values_list("inbox_id", flat=True)}
    of_thread = blank(thread_events.within(changes, inbox_ids))
    done = []
    for item in items:
        events, of_thread = sorted(blank(item.events.all()) + of_thread), []
        if events or not item.erased_at:
            _clear_rows(item)
            done.append((item, events))
    touch_thread(thread.pk)
    sqlite_vacuum.note()
    for item, events in done:
        audit.record("item.erased", actor, item=item, cause=cause, events=events)


def blank(events: QuerySet[AuditEvent]) -> list[int]:
    """Gives the sequence numbers of those that had contents."""
    kept = events.filter(content__isnull=False).exclude(content__salt="")
    rows = dict(kept.values_list("sequence", "content_id"))
    contents = Content.objects.filter(pk__in=set(rows.values())).exclude(salt="")
    return list(rows) if contents.update(**erased_values(Content)) else []


def _clear_rows(item: Item) -> None:
    """Every field that says it is erasable."""
    now = timezone.now()
    push_rows.close(item.thread_id, [item.interrupt_id])
    Item.objects.filter(pk=item.pk).update(erased_at=item.erased_at or now, changed_at=now)
    model: Any
    for model in apps.get_models():
        if values := erased_values(model):
            rows = model.objects.filter(model.erased_with(item))
            if issubclass(model, Sync):
                # It ranks below the thread. A sync that holds it writes its own result there.
                rows = lock_free_rows(rows)
            if OnErase.DELETE_ROW in values.values():
                rows.delete()
            else:
                rows.update(**values)
