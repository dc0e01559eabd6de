"""Prometheus metrics, read from the database so that every web process gives the same answer."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any

from django.db.models import Count, Min, QuerySet
from django.utils import timezone
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from reviewqueue.models import Delivery, Inbox, Item
from reviewqueue.queue import counters, health


class Metrics(Collector):
    def collect(self) -> Iterator[GaugeMetricFamily]:
        inboxes = list(Inbox.objects.filter(removed_at=None).select_related("sync").order_by("pk"))
        yield from _items(inboxes)
        yield from _deliveries(inboxes)
        yield from _syncs(inboxes)
        yield GaugeMetricFamily(
            "review_inbox_workers", "Workers with a recent heartbeat.", health.live_workers()
        )
        step = health.clock_step()
        yield GaugeMetricFamily(
            "review_inbox_clock_moved_back_seconds",
            "How far the clock last stepped back, at least, if that was in the past day.",
            step.seconds if step else 0,
        )


def _items(inboxes: Sequence[Inbox]) -> Iterator[GaugeMetricFamily]:
    counts = counters.counts([inbox.pk for inbox in inboxes])
    yield _counted("items", "Items.", inboxes, "status", Item.Status.values, counts)
    waiting = Item.objects.filter(status=Item.Status.OPEN).values_list("inbox_id")
    oldest = _ages(waiting.annotate(Min("asked_at")))
    yield _by_inbox("oldest_open_seconds", "Age of the oldest open item.", inboxes, oldest)
    flagged = dict(Item.objects.filter(flagged=True).values_list("inbox_id").annotate(Count("pk")))
    yield _by_inbox("flagged_items", "Flagged items that an admin must close.", inboxes, flagged)


def _deliveries(inboxes: Sequence[Inbox]) -> Iterator[GaugeMetricFamily]:
    rows = Delivery.objects.values_list("item__inbox_id", "state").annotate(Count("pk"))
    counts = {(inbox_id, state): count for inbox_id, state, count in rows.order_by()}
    yield _counted("deliveries", "Deliveries.", inboxes, "state", Delivery.State.values, counts)
    by_inbox = Delivery.objects.values_list("item__inbox_id")
    live = _ages(by_inbox.filter(state=Delivery.State.WAITING).annotate(Min("not_before")))
    yield _by_inbox("oldest_waiting_seconds", "Longest wait of an unsent answer.", inboxes, live)
    raced = dict(by_inbox.filter(raced=True).annotate(Count("pk")))
    yield _by_inbox("raced_deliveries", "Deliveries that another client raced.", inboxes, raced)


def _syncs(inboxes: Sequence[Inbox]) -> Iterator[GaugeMetricFamily]:
    troubles = health.troubles(inboxes).items()
    faulty = {pk for pk, each in troubles if each.is_fault and each.kind != "blocked"}
    healthy = {each.pk: each.pk not in faulty for each in inboxes}
    yield _by_inbox("sync_healthy", "0 while a deployment cannot be read.", inboxes, healthy)
    ages = {each.pk: _age(each.sync.synced_at or each.created_at) for each in inboxes}
    yield _by_inbox("sync_age_seconds", "Time since the last whole sync.", inboxes, ages)
    paused = {each.pk: each.paused for each in inboxes}
    yield _by_inbox("paused", "1 while an admin has paused the inbox.", inboxes, paused)


def _counted(
    name: str,
    meaning: str,
    inboxes: Sequence[Inbox],
    label: str,
    values: Sequence[str],
    counts: Mapping[tuple[int, str], int],
) -> GaugeMetricFamily:
    """With the zeros, so that an alert need not tell "none" from "no data"."""
    gauge = GaugeMetricFamily(f"review_inbox_{name}", meaning, labels=["inbox", label])
    for inbox in inboxes:
        for value in values:
            gauge.add_metric([inbox.slug, value], counts.get((inbox.pk, value), 0))
    return gauge


def _by_inbox(
    name: str, meaning: str, inboxes: Sequence[Inbox], values: Mapping[int, float]
) -> GaugeMetricFamily:
    gauge = GaugeMetricFamily(f"review_inbox_{name}", meaning, labels=["inbox"])
    for inbox in inboxes:
        gauge.add_metric([inbox.slug], values.get(inbox.pk, 0))
    return gauge


def _ages(rows: QuerySet[Any, Any]) -> dict[int, float]:
    return {inbox_id: _age(since) for inbox_id, since in rows}


def _age(since: datetime) -> float:
    return max(0.0, (timezone.now() - since).total_seconds())
