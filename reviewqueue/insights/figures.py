"""The figures for some inboxes over a period. The database does the counting."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from itertools import accumulate
from statistics import fmean
from typing import Any, TypeVar

from django.db.models import Count, F, Q, QuerySet, Window
from django.db.models.functions import RowNumber
from django.utils.functional import cached_property

from reviewqueue.db.expressions import unindexed
from reviewqueue.insights.sql import day_of, seconds_between
from reviewqueue.models import Decision, Item, Oversight
from reviewqueue.models.decisions import BY_POLICY

Row = TypeVar("Row", Item, Decision)

MOST_ROWS = 25


@dataclass(frozen=True)
class Wait:
    """In seconds."""

    decisions: int
    median: int
    p95: int


@dataclass(frozen=True)
class Rates:
    name: str
    total: int
    accepted: int
    edited: int
    refused: int
    other: int
    inbox_id: int | None = None


class Figures:
    """Days are UTC's, and the last is today."""

    def __init__(self, inbox_ids: Sequence[int], days: int, today: date) -> None:
        self.inbox_ids = inbox_ids
        self.days = [today - timedelta(days=back) for back in reversed(range(days))]
        self.start = datetime.combine(self.days[0], time(), UTC)

    @cached_property
    def backlog(self) -> list[int]:
        """How many items were open as each day ended."""
        # An index holds all that is needed of the open ones.
        still_open = Item.objects.filter(inbox__in=self.inbox_ids, status=Item.Status.OPEN)
        changes = Counter(dict(zip(self.days, self._daily(still_open, "asked_at"), strict=True)))
        changes[self.days[0]] += still_open.filter(asked_at__lt=self.start).count()
        # Closing changes an item, and only the time of that has an index.
        closed = self._ours(Item.objects.filter(changed_at__gte=self.start))
        closed = closed.filter(closed_at__gte=self.start)
        stays = closed.values_list(day_of("asked_at"), day_of("closed_at"))
        for came, went, count in stays.annotate(count=Count("*")):
            changes[max(came, self.days[0])] += count
            changes[went] -= count
        return list(accumulate(changes[day] for day in self.days))

    @cached_property
    def missed(self) -> list[int]:
        return self._daily(Oversight.objects.filter(item__inbox__in=self.inbox_ids), "missed_at")

    @cached_property
    def waits(self) -> list[Wait | None]:
        found = self._waits(per_day=True)
        return [found.get(day) for day in self.days]

    @cached_property
    def wait(self) -> Wait | None:
        return self._waits(per_day=False).get(None)

    @cached_property
    def by_action(self) -> list[Rates]:
        """The commonest, for each inbox apart. An item with several counts under each."""
        named = self._within(Decision.objects.concluding()).annotate(name=F("item__actions__name"))
        rows = _counts(named.filter(name__isnull=False), "inbox_id")
        return [Rates(**row) for row in rows[:MOST_ROWS]]

    @property
    def by_reviewer(self) -> list[Rates]:
        return self._by_actor[False][:MOST_ROWS]

    @property
    def by_policy(self) -> list[Rates]:
        return self._by_actor[True][:MOST_ROWS]

    @property
    def decided_by_policies(self) -> int:
        return sum(each.total for each in self._by_actor[True])

    @cached_property
    def _by_actor(self) -> dict[bool, list[Rates]]:
        """People's and policies', in one pass over the decisions."""
        decisions = self._within(Decision.objects.counted())
        named = decisions.annotate(name=unindexed("actor"), policy=BY_POLICY)
        found: dict[bool, list[Rates]] = {False: [], True: []}
        for row in _counts(named, "policy"):
            found[row.pop("policy")].append(Rates(**row))
        return found

    def _within(self, decisions: QuerySet[Decision]) -> QuerySet[Decision]:
        return self._ours(decisions).filter(created_at__gte=self.start)

    def _ours(self, rows: QuerySet[Row]) -> QuerySet[Row]:
        """Not by the inbox's index, through which all that came before the period is read too."""
        return rows.alias(whose=unindexed("inbox_id")).filter(whose__in=self.inbox_ids)

    def _daily(self, rows: QuerySet[Any], column: str) -> list[int]:
        within = rows.filter(**{f"{column}__gte": self.start}).annotate(day=day_of(column))
        counts = dict(within.values_list("day").annotate(count=Count("*")))
        return [counts.get(day, 0) for day in self.days]

    def _waits(self, *, per_day: bool) -> dict[date | None, Wait]:
        """The database ranks the waits, and gives only the middle ones and the 95th percentile."""
        day, seconds = day_of("created_at"), seconds_between("item__asked_at", "created_at")
        partition = [day] if per_day else None
        ranked = self._within(Decision.objects.concluding()).annotate(
            day=day,
            seconds=seconds,
            rank=Window(RowNumber(), partition, order_by=seconds.asc()),
            count=Window(Count("*"), partition),
        )
        low, high, p95 = _ranks(F("count"))
        wanted = ranked.filter(Q(rank=low) | Q(rank=high) | Q(rank=p95))
        groups: dict[tuple[date | None, int], dict[int, float]] = defaultdict(dict)
        for when, count, rank, waited in wanted.values_list("day", "count", "rank", "seconds"):
            groups[when if per_day else None, count][rank] = max(waited, 0)
        return {when: _wait(count, by_rank) for (when, count), by_rank in groups.items()}


def _ranks(count: Any) -> list[Any]:
    """Of the two middle values, and of the nearest-rank p95. SQL divides whole numbers whole."""
    return [(count + 1) / 2, (count + 2) / 2, (count * 95 + 99) / 100]


def _wait(count: int, by_rank: dict[int, float]) -> Wait:
    low, high, p95 = (by_rank[int(rank)] for rank in _ranks(count))
    return Wait(count, round(fmean([low, high])), round(p95))


def _counts(named: QuerySet[Any], *also: str) -> QuerySet[Any, dict[str, Any]]:
    verdicts = {
        verdict: Count("pk", filter=Q(item_verdict=verdict)) for verdict in Decision.Verdict.values
    }
    rows: QuerySet[Any, dict[str, Any]] = named.values("name", *also)
    rows = rows.annotate(total=Count("*"), **verdicts)
    return rows.order_by("-total", "name", *also)
