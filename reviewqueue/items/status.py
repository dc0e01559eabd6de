"""Every status that an item can move to, and the one way to move it."""

from django.utils import timezone

from reviewqueue.core.locks import require_thread_lock
from reviewqueue.db import execute_prepared
from reviewqueue.db.updates import update_where
from reviewqueue.items import headlines, recheck
from reviewqueue.models import Decision, Item

Status = Item.Status

NEEDS_ATTENTION = (Status.FAILED, Status.UNKNOWN)
UNFINISHED = Item.UNFINISHED

_TOUCH = "UPDATE reviewqueue_thread SET revision = revision + 1 WHERE id = %s"
_ENDS = {Status.SUPERSEDED, Status.DISMISSED}
_NEXT = {
    Status.OPEN: {Status.DECIDED, *_ENDS},
    Status.DECIDED: {Status.OPEN, Status.DELIVERED, *NEEDS_ATTENTION, *_ENDS},
    Status.FAILED: {Status.OPEN, Status.DECIDED, *_ENDS},
    Status.UNKNOWN: {Status.OPEN, Status.DECIDED, Status.DELIVERED, Status.FAILED, *_ENDS},
}


def awaits_a_person(item: Item) -> bool:
    """Its thread is stopped at it, and no decision on it is under way or in doubt."""
    return item.status == Status.OPEN or (item.status == Status.FAILED and item.jammed)


def touch_thread(thread_id: int) -> None:
    require_thread_lock(thread_id)
    execute_prepared(_TOUCH, thread_id)


def set_status(item: Item, status: Item.Status, note: str = "") -> None:
    require_thread_lock(item.thread_id)
    if status != item.status and status not in _NEXT.get(Status(item.status), ()):
        raise ValueError(f"An item cannot go from {item.status} to {status}.")
    now = timezone.now()
    row = {"pk": item.pk, "status": item.status}
    closed_at = None if status == Status.OPEN else item.closed_at or now
    if not update_where(Item, row, status=status, note=note, changed_at=now, closed_at=closed_at):
        raise RuntimeError(f"Item {item.pk} changed while its thread should have been locked.")
    item.status, item.note, item.changed_at, item.closed_at = status, note, now, closed_at
    touch_thread(item.thread_id)
    if status == Status.OPEN:
        recheck.schedule(item, reopened=True)
    elif status != Status.DECIDED:
        # Until now a refusal could have been undone, and these would have counted again.
        waiting = {"item": item.pk, "outcome": Decision.Outcome.COLLECTING}
        update_where(Decision, waiting, outcome=Decision.Outcome.NOT_SENT, unread_outcome=True)
        if status in _ENDS and item.edited_headline:
            headlines.follow_edit(item)
