"""What a report covers, and the shape of its tables."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from heapq import merge

from django.db.models import Q, QuerySet

from reviewqueue.db.expressions import unindexed
from reviewqueue.insights.period import Period
from reviewqueue.models import AuditEvent, Inbox

BATCH = 500

Cells = Sequence[str | int]


@dataclass(frozen=True)
class Table:
    title: str
    about: str
    columns: Sequence[str]
    rows: Iterable[Cells]  # Text from anyone. It is escaped when it is written.


@dataclass(frozen=True)
class Scope:
    inboxes: Mapping[int, Inbox]
    period: Period
    last: int  # The checkpoint's event. The report reads none after it.

    def name(self, inbox_id: int | None) -> str:
        return self._names[inbox_id or 0]

    @cached_property
    def _names(self) -> dict[int, str]:
        """With the slug, where two inboxes have one name."""
        uses = Counter(each.name for each in self.inboxes.values())
        return {
            pk: f"{each.name} ({each.slug})" if uses[each.name] > 1 else each.name
            for pk, each in self.inboxes.items()
        }

    def so_far(self) -> QuerySet[AuditEvent]:
        """Up to the period's end: its inboxes' events, and those of no inbox."""
        # SQLite is left only the index on the kind, which also gives the order.
        events = AuditEvent.objects.alias(whose=unindexed("inbox_id"), when=unindexed("at"))
        ours = Q(whose__in=self.period.inbox_ids) | Q(whose__isnull=True)
        return events.filter(ours, when__lte=self.period.end, pk__lte=self.last)

    def before(self) -> QuerySet[AuditEvent]:
        return self.so_far().filter(Q(when__lt=self.period.start))

    def during(self) -> QuerySet[AuditEvent]:
        return self.so_far().filter(Q(when__gte=self.period.start))


def each_of(events: QuerySet[AuditEvent], *kinds: str) -> Iterator[AuditEvent]:
    """Oldest first, in short queries that hold nothing open."""
    return merge(*(_batched(events.filter(kind=kind)) for kind in kinds), key=lambda each: each.pk)


def _batched(events: QuerySet[AuditEvent]) -> Iterator[AuditEvent]:
    last = 0
    while batch := list(events.filter(pk__gt=last).order_by("pk")[:BATCH]):
        yield from batch
        last = batch[-1].pk


def minute(at: datetime) -> str:
    return f"{at.astimezone(UTC):%Y-%m-%d %H:%M}"
