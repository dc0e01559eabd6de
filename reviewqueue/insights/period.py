"""What a figure covers: some inboxes, between two moments."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import TypeVar

from django.db.models import QuerySet

from reviewqueue.db.expressions import unindexed
from reviewqueue.models import Decision, Item

Row = TypeVar("Row", Item, Decision)


@dataclass(frozen=True)
class Period:
    inbox_ids: Sequence[int]
    start: datetime
    end: datetime  # Its last moment.

    def within(self, decisions: QuerySet[Decision]) -> QuerySet[Decision]:
        return self.ours(decisions).filter(created_at__range=(self.start, self.end))

    def ours(self, rows: QuerySet[Row]) -> QuerySet[Row]:
        """Avoids the inbox's index, which would also read every row from before the period."""
        return rows.alias(whose=unindexed("inbox_id")).filter(whose__in=self.inbox_ids)
