"""Erases the items that have been finished for longer than their inbox keeps them."""

import time
from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from reviewqueue import lifecycle
from reviewqueue.access import WORKER
from reviewqueue.models import Item
from reviewqueue.models.privacy import Privacy
from reviewqueue.privacy import erasure, residue

SECONDS_AT_ONCE = 5.0


def due(inbox_id: int, days: int) -> QuerySet[Item]:
    # By the hour, so that the search index is rewritten no more often than that.
    hour = timezone.now().replace(minute=0, second=0, microsecond=0)
    old = erasure.erasable().filter(closed_at__lt=hour - timedelta(days=days))
    return old.filter(inbox_id=inbox_id, erased_at=None)


def erase_due() -> None:
    """A worker's chore. Removed inboxes are not left out."""
    for inbox_id, days in Privacy.objects.values_list("inbox_id", "retention_days"):
        if days:
            _erase_some(inbox_id, days)
    residue.remove()


def _erase_some(inbox_id: int, days: int) -> None:
    deadline = time.monotonic() + SECONDS_AT_ONCE
    for item_id, thread_id in list(due(inbox_id, days).values_list("pk", "thread_id")[:2000]):
        with transaction.atomic():
            thread = lifecycle.lock_thread(thread_id)
            # An admin may just have mended the period, or another worker got here first.
            if not Privacy.objects.filter(inbox_id=inbox_id, retention_days=days).exists():
                return
            if items := list(due(inbox_id, days).filter(pk=item_id)):
                erasure.clear(WORKER, thread, items, "retention")
        if time.monotonic() > deadline:
            return
