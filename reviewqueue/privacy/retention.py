"""Erases the items that have been finished for longer than their inbox keeps them."""

from datetime import datetime, timedelta

from django.db.models import QuerySet
from django.utils import timezone

from reviewqueue import audit
from reviewqueue.audit import thread_events
from reviewqueue.core.access import WORKER
from reviewqueue.core.locks import lock_thread
from reviewqueue.core.transactions import write_transaction
from reviewqueue.db.pacing import paced
from reviewqueue.models import AuditEvent, Inbox, Item, Privacy, StartedRun
from reviewqueue.privacy import erasure, sqlite_vacuum

SECONDS_AT_ONCE = 5.0


def due(inbox_id: int, days: int) -> QuerySet[Item]:
    old = erasure.erasable().filter(closed_at__lt=_cutoff(days))
    return old.filter(inbox_id=inbox_id, erased_at=None)


def erase_due() -> None:
    """A periodic task. It includes removed inboxes."""
    for privacy in Privacy.objects.select_related("inbox"):
        if days := privacy.retention_days:
            _erase_some(privacy.inbox_id, days)
            _erase_thread_changes(privacy.inbox, days)
    sqlite_vacuum.remove()


def _cutoff(days: int) -> datetime:
    # By the hour, so that the search index is rewritten no more often than that.
    return timezone.now().replace(minute=0, second=0, microsecond=0) - timedelta(days=days)


def _erase_thread_changes(inbox: Inbox, days: int) -> None:
    """A run that was started from here has an input on record, and may never ask anything."""
    unsent = StartedRun.objects.filter(status=StartedRun.Status.WAITING).values("request")
    everywhere = AuditEvent.objects.filter(kind__in=thread_events.REQUESTS + thread_events.OUTCOMES)
    changes = thread_events.within(everywhere, [inbox.pk])
    old = changes.filter(at__lt=_cutoff(days), content__salt__gt="").exclude(content__in=unsent)
    if sequences := [each.pk for each in old[:500] if not _marks_repeats(each, inbox)]:
        with write_transaction():
            if events := erasure.blank(changes.filter(pk__in=sequences)):
                sqlite_vacuum.note()
                audit.record("thread.erased", WORKER, inbox=inbox, cause="retention", events=events)


def _marks_repeats(change: AuditEvent, inbox: Inbox) -> bool:
    """Whether it is a rewind that marks repeated questions. It is erased with the last item."""
    if change.kind != thread_events.REWIND:
        return False
    kept = Item.objects.filter(erased_at=None, thread__deployment=inbox.deployment)
    return kept.filter(thread__key=change.facts()["thread"]).exists()


def _erase_some(inbox_id: int, days: int) -> None:
    found = due(inbox_id, days).values_list("pk", "thread_id")[:2000]
    for item_id, thread_id in paced(found, SECONDS_AT_ONCE):
        with write_transaction():
            thread = lock_thread(thread_id)
            # An admin may just have corrected the period, or another worker got here first.
            if not Privacy.objects.filter(inbox_id=inbox_id, retention_days=days).exists():
                return
            if items := list(due(inbox_id, days).filter(pk=item_id)):
                erasure.clear(WORKER, thread, items, "retention")
