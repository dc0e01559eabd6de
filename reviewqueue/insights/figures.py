"""The figures for some inboxes over a period. The database does the counting."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from itertools import accumulate
from statistics import fmean
from typing import Any

from django.db.models import Count, F, Q, QuerySet, Window
from django.db.models.functions import RowNumber
from django.utils.functional import cached_property

from reviewqueue.insights import rates
from reviewqueue.insights.period import Period
from reviewqueue.insights.rates import Rates
from reviewqueue.insights.sql import day_of, seconds_between
from reviewqueue.models import Decision, Item, Oversight

MOST_ROWS = 25


@dataclass(frozen=True)
class Wait:
    """In seconds."""

    decisions: int
    median: int
    p95: int


class Figures:
    """Days are UTC's, and the last is today."""

    def __init__(self, inbox_ids: Sequence[int], days: int, today: date) -> None:
        self.inbox_ids = inbox_ids
        self.days = [today - timedelta(days=back) for back in reversed(range(days))]
        self.start = datetime.combine(self.days[0], time(), UTC)
        self.period = Period(inbox_ids, self.start, datetime.combine(today, time.max, UTC))

    @cached_property
    def backlog(self) -> list[int]:
        """How many items were open as each day ended."""
        # An index holds all that is needed of the open ones.
        still_open = Item.objects.filter(inbox__in=self.inbox_ids, status=Item.Status.OPEN)
        changes = Counter(dict(zip(self.days, self._daily(still_open, "asked_at"), strict=True)))
        changes[self.days[0]] += still_open.filter(asked_at__lt=self.start).count()
        # Closing changes an item, and only the time of that has an index.
        closed = self.period.ours(Item.objects.filter(changed_at__gte=self.start))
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
        return rates.by_action(self.period, MOST_ROWS)

    @property
    def by_reviewer(self) -> list[Rates]:
        return self._by_actor[0][:MOST_ROWS]

    @property
    def by_policy(self) -> list[Rates]:
        return self._by_actor[1][:MOST_ROWS]

    @property
    def decided_by_policies(self) -> int:
        return sum(each.decisions for each in self._by_actor[1])

    @cached_property
    def _by_actor(self) -> tuple[list[Rates], list[Rates]]:
        return rates.by_actor(self.period)

    def _daily(self, rows: QuerySet[Any], column: str) -> list[int]:
        within = rows.filter(**{f"{column}__gte": self.start}).annotate(day=day_of(column))
        counts = dict(within.values_list("day").annotate(count=Count("*")))
        return [counts.get(day, 0) for day in self.days]

    def _waits(self, *, per_day: bool) -> dict[date | None, Wait]:
        """The database ranks the waits, and gives only the middle ones and the 95th percentile."""
        day, seconds = day_of("created_at"), seconds_between("item__asked_at", "created_at")
        partition = [day] if per_day else None
        ranked = self.period.within(Decision.objects.concluding()).annotate(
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
    """Of the two middle values, and of the nearest-rank p95. SQL's division rounds down."""
    return [(count + 1) / 2, (count + 2) / 2, (count * 95 + 99) / 100]


def _wait(count: int, by_rank: dict[int, float]) -> Wait:
    low, high, p95 = (by_rank[int(rank)] for rank in _ranks(count))
    return Wait(count, round(fmean([low, high])), round(p95))
