"""The queries that every page runs, and those of the change feed's ten looks a second."""

from datetime import datetime
from typing import Any

from django.db.models import Count, Exists, F, Max, Min, OuterRef, Q, QuerySet, Sum, Value
from django.db.models.functions import Length

from reviewqueue.db.compiled import Limit, compiled_once
from reviewqueue.db.expressions import among, is_among, unindexed
from reviewqueue.items.status import NEEDS_ATTENTION
from reviewqueue.models import (
    Change,
    Decision,
    Delivery,
    Handling,
    Heartbeat,
    Hint,
    Item,
    ItemContent,
    PendingItem,
    Presence,
    Sync,
    Tally,
)
from reviewqueue.queue.positions import Order, Position

_COLUMNS = {
    Order.PRIORITY: ("-priority", "asked_at", "id"),
    Order.OLDEST: ("asked_at", "id"),
    Order.NEWEST: ("-asked_at", "-id"),
}
MOST_EARLIER = 5
FLAGGED = "flagged"  # Counts those that need attention although their status does not say so.


@compiled_once
def changed_items(since: datetime) -> QuerySet[Item, Any]:
    return Item.objects.filter(changed_at__gt=since).values_list("inbox_id", "pk", "changed_at")


@compiled_once
def syncs() -> QuerySet[Sync, Any]:
    of_inbox = ("paused", "limit_reached_at", "pushes_per_hour", "max_open_items")
    shown = (*(f"inbox__{name}" for name in of_inbox), "failure", "blocked")
    return Sync.objects.values_list("inbox_id", *shown, "synced_at")


@compiled_once
def live_deliveries() -> QuerySet[Delivery, Any]:
    live = Delivery.objects.filter(due_at__isnull=False)
    return live.values_list("item__inbox_id", "pk", "state", "cause")


@compiled_once
def unread_threads() -> QuerySet[Hint, Any]:
    return Hint.objects.exclude(failure="").values_list("inbox_id", "thread_key")


@compiled_once
def unfinished_changes() -> QuerySet[Change, Any]:
    return Change.objects.values_list("inbox_id", "pk")


@compiled_once
def presences(since: datetime) -> QuerySet[Presence, Any]:
    return Presence.objects.filter(seen_at__gt=since).values_list("item__inbox_id", "item", "user")


@compiled_once
def running_out(now: datetime) -> QuerySet[Handling, Any]:
    """Claims and snoozes in force. Nothing is written when one ends."""
    claims, snoozes = (
        Handling.objects.filter(**{f"{column}__gt": now}).values_list(
            "item__inbox_id", "pk", column
        )
        for column in ("claimed_until", "snoozed_until")
    )
    return claims.union(snoozes, all=True)


@compiled_once
def sums(inbox_ids: tuple[int, ...]) -> QuerySet[Tally, Any]:
    rows = Tally.objects.filter(inbox_id__in=among(inbox_ids))
    tallied = rows.values_list("inbox_id", "status", "assignee_id", "group_id")
    # Few items are flagged, and they have an index of their own.
    flagged = Item.objects.alias(box=unindexed("inbox_id"), state=unindexed("status"))
    flagged = flagged.filter(flagged=True, box__in=among(inbox_ids))
    flagged = flagged.exclude(state__in=[each.value for each in NEEDS_ATTENTION])
    counted = flagged.annotate(name=Value(FLAGGED), nobody=Value(0), no_group=Value(0))
    return tallied.annotate(total=Sum("change")).union(
        counted.values_list("inbox_id", "name", "nobody", "no_group").annotate(total=Count("*")),
        all=True,
    )


@compiled_once
def held_for_now(inbox_ids: tuple[int, ...], now: datetime) -> QuerySet[Handling, Any]:
    # Given these joined by OR, SQLite starts from the items.
    ways = (Q(claimed_until__gt=now), Q(snoozed_until__gt=now), Q(kept_for__gt=0))
    first, *others = (Handling.objects.filter(each).values("pk") for each in ways)
    rows = Handling.objects.filter(pk__in=first.union(*others, all=True))
    rows = rows.alias(state=unindexed("item__status"), box=unindexed("item__inbox_id"))
    rows = rows.filter(state=Item.Status.OPEN.value, box__in=among(inbox_ids))
    return rows.values_list(
        "item__inbox_id", "assignee_id", "group_id", "kept_for_id", "claimer_id", "snoozed_until"
    )


@compiled_once
def earlier_items(thread_id: int, item_id: int, checkpoint_id: str) -> QuerySet[Item]:
    beside = Q(checkpoint_id=checkpoint_id, status=Item.Status.OPEN)
    earlier = Item.objects.filter(thread=thread_id, pk__lt=item_id).exclude(beside)
    return earlier.select_related("inbox", "content").order_by("-pk")[:MOST_EARLIER]


@compiled_once
def workers_between(earliest: datetime, latest: datetime) -> QuerySet[Heartbeat, str]:
    return Heartbeat.objects.filter(seen_at__range=(earliest, latest)).values_list("pk", flat=True)


@compiled_once
def failed_reads(inbox_ids: tuple[int, ...]) -> QuerySet[Hint, Any]:
    failed = Hint.objects.filter(inbox__in=among(inbox_ids)).exclude(failure="")
    return failed.values("inbox_id").annotate(
        count=Count("*"), cause=Max("failure"), since=Min("failing_since"), key=Min("thread_key")
    )


@compiled_once
def first_of(most: Limit, *where: Any) -> QuerySet[Item, Any]:
    return stretch(*where)[:most]


@compiled_once
def listed_items(ids: tuple[int, ...]) -> QuerySet[Item]:
    items = Item.objects.filter(pk__in=among(ids)).select_related("thread", "content", "oversight")
    pending = PendingItem.objects.filter(item=OuterRef("pk"))
    return items.annotate(has_backlog=Exists(pending)).defer("content__rendered")


def payload_sizes(ids: tuple[int, ...]) -> list[tuple[int, int]]:
    contents = ItemContent.objects.filter(pk__in=among(ids))
    return list(contents.values_list("pk", Length("payload")))


@compiled_once
def not_for(user_id: int, now: datetime) -> QuerySet[Handling, int]:
    claimed = Handling.objects.filter(claimed_until__gt=now).exclude(claimer_id=user_id)
    waiting = Decision.objects.filter(outcome=Decision.Outcome.COLLECTING.value)
    approved = waiting.alias(by=unindexed("user_id")).filter(by=user_id)
    return claimed.values_list("item", flat=True).union(approved.values_list("item"), all=True)


@compiled_once
def names_at(item_id: int, since: datetime) -> QuerySet[Presence, str]:
    here = Presence.objects.filter(item=item_id, seen_at__gt=since)
    return here.values_list("user__username", flat=True)


def stretch(
    order: Order,
    status: Item.Status | None,
    inboxes: int | tuple[int, ...],
    left_out: tuple[int, ...] | None,
    awake_at: datetime | None,
    priority: int | None,
    asked_at: datetime | None,
    pk: int | None,
) -> QuerySet[Item, Any]:
    """Those of that priority after that time and id. With a priority alone, those below it."""
    items = Item.objects.order_by(*_COLUMNS[order])
    if status:
        items = items.filter(status=status.value)
    if isinstance(inboxes, int):
        items = items.filter(inbox_id=inboxes)
    else:
        items = items.filter(is_among(unindexed("inbox_id"), inboxes))
    if left_out:
        items = items.exclude(is_among(F("pk"), left_out))
    if awake_at:
        snoozed = Handling.objects.filter(snoozed_until__gt=awake_at)
        items = items.exclude(pk__in=snoozed.values("item"))
    if priority is not None:
        items = items.filter(Q(priority=priority) if asked_at else Q(priority__lt=priority))
    if asked_at and order == Order.NEWEST:
        items = items.filter(Q(asked_at__lt=asked_at) | Q(pk__lt=pk), asked_at__lte=asked_at)
    elif asked_at:
        items = items.filter(Q(asked_at__gt=asked_at) | Q(pk__gt=pk), asked_at__gte=asked_at)
    return items.values_list(*Position._fields)
