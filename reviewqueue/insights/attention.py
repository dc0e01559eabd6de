"""Signs of approval without reading: each person's time on screen and bulk decisions, by action."""

from collections import defaultdict
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from django.db.models import Count, Exists, F, OuterRef, Q, QuerySet, Window
from django.db.models.functions import RowNumber

from reviewqueue.core.access import Actor
from reviewqueue.db.expressions import unindexed
from reviewqueue.insights.period import Period
from reviewqueue.insights.rates import NO_ACTION
from reviewqueue.models import DecidedPart, Decision
from reviewqueue.models.decisions import BY_POLICY

MOST_ROWS = 100
_KEY = ("person", "name", "inbox_id")


@dataclass(frozen=True)
class Attention:
    person: str
    name: str  # The action's.
    inbox_id: int
    decisions: int
    timed: int  # Those for which a browser reported a time.
    median_seconds: float | None
    bulk: int
    bulk_known: int  # Release 0.1 did not record it.


def by_person_and_action(actor: Actor, period: Period) -> list[Attention]:
    """The rows with the most decisions, by name. A reviewer gets only their own."""
    decisions = period.within(Decision.objects.counted().exclude(BY_POLICY))
    if not actor.reads_everything:
        decisions = decisions.filter(actor=actor.name)
    rows = _once_for_each_action(decisions)
    counts = rows.values(*_KEY).annotate(
        decisions=Count("*"),
        timed=Count("seconds_on_screen"),
        bulk=Count("pk", filter=Q(in_bulk=True)),
        bulk_known=Count("in_bulk"),
    )
    medians = _medians(rows)
    found = [
        Attention(
            **row | {"name": row["name"] or NO_ACTION},
            median_seconds=medians.get(tuple(row[each] for each in _KEY)),
        )
        for row in counts.order_by("-decisions", *_KEY)[:MOST_ROWS]
    ]
    return sorted(found, key=lambda each: each.person.casefold())


def _once_for_each_action(decisions: QuerySet[Any]) -> QuerySet[Any]:
    """The time is the whole item's, so two calls of one action must not count it twice."""
    named = decisions.annotate(person=unindexed("actor"), name=F("parts__action"))
    earlier = DecidedPart.objects.filter(
        decision=OuterRef("pk"), action=OuterRef("name"), position__lt=OuterRef("place")
    )
    placed: QuerySet[Any] = named.alias(place=F("parts__position")).filter(name__isnull=False)
    return placed.filter(Q(place=0) | ~Exists(earlier))


def _medians(rows: QuerySet[Any]) -> dict[tuple[object, ...], float]:
    """The database ranks the times, and gives only the middle ones."""
    ranked = rows.filter(seconds_on_screen__isnull=False).annotate(
        rank=Window(RowNumber(), _KEY, order_by="seconds_on_screen"),
        count=Window(Count("*"), _KEY),
    )
    middle = ranked.filter(Q(rank=(F("count") + 1) / 2) | Q(rank=(F("count") + 2) / 2))
    times = defaultdict(list)
    for *key, seconds in middle.values_list(*_KEY, "seconds_on_screen"):
        times[tuple(key)].append(seconds)
    return {key: fmean(each) for key, each in times.items()}
