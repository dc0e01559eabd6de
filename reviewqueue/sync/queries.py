"""The queries that every page runs, and those of every pass."""

from datetime import datetime
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet

from reviewqueue.db.compiled import compiled_once
from reviewqueue.db.expressions import among
from reviewqueue.models import Delivery, Hint, Item, Sync, Thread
from reviewqueue.sources.base import Cause
from reviewqueue.sources.kinds import kinds_that

HINTS_AT_A_TIME = 20


@compiled_once
def unwatched(inbox_ids: tuple[int, ...], since: datetime) -> QuerySet[Sync, int]:
    # Other kinds have nothing to poll: their questions come to them.
    polled = kinds_that(lambda kind: kind.has_threads)
    syncs = Sync.objects.filter(inbox_id__in=among(inbox_ids), inbox__kind__in=polled)
    return syncs.exclude(watched_at__gt=since).values_list("pk", flat=True)


@compiled_once
def hints_due(inbox_id: int, now: datetime) -> QuerySet[Hint]:
    due = Hint.objects.filter(inbox_id=inbox_id, due_at__lte=now)
    return due.order_by("due_at")[:HINTS_AT_A_TIME]


@compiled_once
def longest_unreadable(inbox_id: int) -> QuerySet[Hint, str]:
    """One to try ahead of its time, which shows whether a cause that they share has passed."""
    unreadable = Hint.objects.filter(inbox_id=inbox_id).exclude(failure="")
    return unreadable.order_by("due_at").values_list("thread_key", flat=True)[:1]


@compiled_once
def waiting_keys(inbox_id: int) -> QuerySet[Item, str]:
    is_open, failed = Item.Status.OPEN.value, Item.Status.FAILED.value
    items = Item.objects.filter(inbox_id=inbox_id, status__in=[is_open, failed])
    return items.filter(Q(status=is_open) | Q(jammed=True)).values_list("thread__key", flat=True)


@compiled_once
def being_delivered(thread_ids: tuple[int, ...]) -> QuerySet[Delivery, int]:
    """Those with a request in flight, or between the two requests of one decision."""
    in_flight = Q(state__in=[state.value for state in Delivery.IN_FLIGHT])
    half_done = Q(state=Delivery.State.WAITING.value) & ~Q(copy_id="")
    deliveries = Delivery.objects.filter(thread_id__in=among(thread_ids))
    return deliveries.filter(in_flight | half_done).values_list("thread_id", flat=True)


@compiled_once
def blocked_rows(inbox_id: int, now: datetime) -> QuerySet[Thread, Any]:
    rows = blocked_threads(inbox_id, now).order_by("pk")
    return rows.values_list("key", "pk", "blocked_by", "blocked_until")


def blocked_threads(inbox_id: int, now: datetime) -> QuerySet[Thread]:
    """Those that the queue names. A thread that lost its question may never change again."""
    flagged = Exists(Item.objects.filter(thread=OuterRef("pk"), flagged=True))
    still = ~Q(blocked_by=Cause.STATE_WRITE.value) | Q(blocked_until__gt=now) | flagged
    return Thread.objects.filter(still, inbox_id=inbox_id, blocked_since__isnull=False)
