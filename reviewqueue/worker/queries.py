"""The queries of the worker's ten looks a second, and of every job."""

from datetime import datetime
from typing import Any

from django.db.models import Min, Q, QuerySet, Window
from django.db.models.functions import RowNumber

from reviewqueue.core.leases import unleased
from reviewqueue.db.compiled import compiled_once
from reviewqueue.items import backlog
from reviewqueue.models import Change, Delivery, Hint, Inbox, Message, Notice, StartedRun, Sync

CLAIMED_PER_LOOK = 4  # Of one inbox's threads, however long its backlog.


@compiled_once
def threads_due(now: datetime) -> QuerySet[Delivery, Any]:
    due = Delivery.objects.filter(
        unleased("thread__", now),
        ~backlog.awaits(Change.Kind.CLOSE, "item"),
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
    hinted = Hint.objects.filter(due_at__lte=now).values("inbox")
    return Q(due_at__lte=now) | Q(inbox__in=hinted, failures=0)


@compiled_once
def idle_inboxes_due(now: datetime, watched_since: datetime, by: datetime) -> QuerySet[Sync, int]:
    soon = idle_syncs(now, watched_since).filter(due_at__lte=by, inbox__paused=False)
    return soon.values_list("pk", flat=True)


def idle_syncs(now: datetime, watched_since: datetime) -> QuerySet[Sync]:
    """Whatever else makes a pass due, such as a changed setting, makes a sweep due with it."""
    syncs = Sync.objects.filter(unleased(now=now), failures=0, synced_at__isnull=False)
    return syncs.filter(due_at__gt=now, sweep_due_at__gt=now).exclude(watched_at__gt=watched_since)


# Whether there is anything to claim. Nearly always there is not.


@compiled_once
def any_effects_due(now: datetime) -> QuerySet[Delivery, int]:
    return Delivery.objects.filter(effects_due_at__lte=now).values_list("pk", flat=True)[:1]


@compiled_once
def any_notices(now: datetime) -> QuerySet[Notice, int]:
    return Notice.objects.filter(noted_at__lte=now).values_list("pk", flat=True)[:1]


@compiled_once
def any_messages() -> QuerySet[Message, int]:
    return Message.objects.values_list("pk", flat=True)[:1]


@compiled_once
def any_unsettled_runs() -> QuerySet[StartedRun, int]:
    unsettled = [StartedRun.Status.WAITING.value, StartedRun.Status.RUNNING.value]
    return StartedRun.objects.filter(status__in=unsettled).values_list("pk", flat=True)[:1]
