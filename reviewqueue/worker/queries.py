"""The queries of the worker's ten looks a second, and of every job."""

from datetime import datetime
from typing import Any

from django.db.models import Exists, Min, OuterRef, Q, QuerySet, Window
from django.db.models.functions import RowNumber

from reviewqueue.core.leases import unleased
from reviewqueue.db.compiled import compiled_once
from reviewqueue.models import Delivery, Hint, Inbox, Sync

CLAIMED_PER_LOOK = 4  # Of one inbox's threads, however long its backlog.


@compiled_once
def threads_due(now: datetime) -> QuerySet[Delivery, Any]:
    due = Delivery.objects.filter(
        unleased("thread__", now),
        due_at__lte=now,
        thread__inbox__paused=False,
        thread__inbox__removed_at=None,
    )
    columns = due.values_list("thread_id", "thread__inbox_id", "thread__inbox__kind")
    threads = columns.annotate(first=Min("due_at"))
    place = Window(RowNumber(), partition_by="thread__inbox_id", order_by="first")
    return threads.annotate(place=place).filter(place__lte=CLAIMED_PER_LOOK).order_by("first")


@compiled_once
def inboxes_due(now: datetime) -> QuerySet[Sync, int]:
    due = Sync.objects.filter(_sync_is_due(now), unleased(now=now), inbox__paused=False)
    return due.order_by("due_at").values_list("pk", flat=True)


@compiled_once
def inbox_with_sync(inbox_id: int) -> QuerySet[Inbox]:
    return Inbox.objects.select_related("sync").filter(pk=inbox_id)


def _sync_is_due(now: datetime) -> Q:
    """A hint brings a pass forward, but not while the deployment is being backed off from."""
    hinted = Exists(Hint.objects.filter(inbox=OuterRef("inbox"), due_at__lte=now))
    return Q(due_at__lte=now) | Q(hinted, failures=0)
