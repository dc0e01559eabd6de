"""The orders of the queue, and an item's place in them."""

import re
from datetime import UTC, datetime, timedelta
from enum import StrEnum
from typing import NamedTuple

from reviewqueue.lib.errors import Invalid
from reviewqueue.models import Item

_TICK = timedelta(microseconds=1)
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class Order(StrEnum):
    PRIORITY = "priority"
    OLDEST = "oldest"
    NEWEST = "newest"


class Position(NamedTuple):
    """An item's place in the queue. Unlike an offset, it stays put while earlier pages empty."""

    priority: int
    asked_at: datetime
    id: int

    @classmethod
    def of(cls, item: Item) -> "Position":
        return cls(item.priority, item.asked_at, item.pk)

    @classmethod
    def parse(cls, cursor: str) -> "Position":
        match = re.fullmatch(r"(-?[0-9]{1,4})_(-?[0-9]{1,16})_([0-9]{1,18})", cursor)
        if not match:
            raise Invalid("The cursor is not one that this server gave out.", "cursor")
        priority, ticks, pk = map(int, match.groups())
        return cls(priority, _EPOCH + ticks * _TICK, pk)

    @property
    def cursor(self) -> str:
        return f"{self.priority}_{(self.asked_at - _EPOCH) // _TICK}_{self.id}"

    def rank(self, order: Order) -> tuple[int, timedelta, int]:
        if order == Order.NEWEST:
            return 0, _EPOCH - self.asked_at, -self.id
        return -self.priority if order == Order.PRIORITY else 0, self.asked_at - _EPOCH, self.id
