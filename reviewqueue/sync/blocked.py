"""Threads that wait with nothing to answer: each keeps its cause, for the queue to name."""

from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone

from reviewqueue.core.locks import require_thread_lock
from reviewqueue.lib import jsontext
from reviewqueue.models import Item, Thread
from reviewqueue.notifications import outbox
from reviewqueue.sources.base import Cause, Snapshot
from reviewqueue.sources.langgraph.checkpoints import when
from reviewqueue.sync import queries

# For a lost question that never was an item, and so has none that an admin could close.
LOST_NAMED_FOR = timedelta(days=7)


def named(inbox_id: int) -> QuerySet[Thread]:
    return queries.blocked_threads(inbox_id, timezone.now())


def digest(inbox_id: int) -> str:
    """For Sync.blocked."""
    rows = queries.blocked_rows(inbox_id, timezone.now())
    return jsontext.digest([str(row[1:]) for row in rows]) if rows else ""


def store(thread: Thread, snapshot: Snapshot | None) -> bool:
    """Whether that changed anything. Call it once the thread's items agree with the snapshot."""
    require_thread_lock(thread.pk)
    before = (thread.blocked_by, thread.blocked_until)
    if snapshot and snapshot.blocked:
        cause, is_new = snapshot.blocked.cause, thread.blocked_by != snapshot.blocked.cause
        now = timezone.now()
        since = min(now, when(snapshot.paused_at) or now)
        if is_new:
            thread.blocked_by, thread.blocked_since = cause, since
        if cause != Cause.STATE_WRITE:
            thread.blocked_until = when(snapshot.blocked.starts_at)
        elif is_new:
            thread.blocked_until = None if _flag_lost(thread, snapshot) else since + LOST_NAMED_FOR
    elif not (snapshot and _is_being_polled(snapshot)):
        thread.blocked_by, thread.blocked_since, thread.blocked_until = "", None, None
    if before == (thread.blocked_by, thread.blocked_until):
        return False
    thread.save(update_fields=["blocked_by", "blocked_since", "blocked_until"])
    return True


def _is_being_polled(snapshot: Snapshot) -> bool:
    return snapshot.busy and all(run.changed_nothing for run in snapshot.runs if run.in_flight)


def _flag_lost(thread: Thread, snapshot: Snapshot) -> bool:
    """Sync has superseded them, or the delivery of an answer that came too late."""
    ended = thread.items.filter(status=Item.Status.SUPERSEDED, note=Cause.STATE_WRITE.sentence)
    lost = [item for item in ended if not snapshot.moved_on(item.seen_after_run, item.interrupt_id)]
    for item in lost:
        Item.objects.filter(pk=item.pk).update(flagged=True, changed_at=timezone.now())
        outbox.note(outbox.Occasion.FAILED, item)
    return bool(lost)
