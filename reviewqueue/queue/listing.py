"""Reads the queue: which items, and in what order. Pages, API and CLI share it.

A page costs the same at any size. A filter that few items pass gives their ids, which are sorted.
Otherwise an index is walked in order until the page is full.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from enum import StrEnum
from functools import cached_property
from typing import Any, NamedTuple

from django.contrib.auth import get_user_model
from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.db.models.lookups import In
from django.utils import timezone

from reviewqueue.db.queries import Limit, among, compiled_once, is_among, unindexed
from reviewqueue.items import search
from reviewqueue.lib.errors import Invalid
from reviewqueue.models import Badge, Decision, Group, Handling, Inbox, Item, NamedAction

NOBODY = "-"  # As an assignee. No user name starts with it.
FEW = 3000

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_TICK = timedelta(microseconds=1)


class Order(StrEnum):
    PRIORITY = "priority"
    OLDEST = "oldest"
    NEWEST = "newest"


_COLUMNS = {
    Order.PRIORITY: ("-priority", "asked_at", "id"),
    Order.OLDEST: ("asked_at", "id"),
    Order.NEWEST: ("-asked_at", "-id"),
}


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


@dataclass(frozen=True)
class Page:
    after: Position | None
    positions: list[Position]
    next_cursor: str | None

    @property
    def ids(self) -> tuple[int, ...]:
        return tuple(each.id for each in self.positions)

    def items(self) -> list[Item]:
        found = {item.pk: item for item in _items(self.ids)}
        inboxes = {each.pk: each for each in _inboxes(tuple({i.inbox_id for i in found.values()}))}
        for item in found.values():
            item.inbox = inboxes[item.inbox_id]
        return [found[pk] for pk in self.ids]


@dataclass(frozen=True)
class Selection:
    inbox_ids: tuple[int, ...]
    statuses: tuple[str, ...] = ()
    thread_key: str = ""
    words: str = ""
    order: Order = Order.PRIORITY
    graph: str = ""
    action: str = ""
    assignee: str = ""  # A claim counts as well, and so does a group that they are in.
    older_than: timedelta | None = None
    snoozed: bool | None = None
    badges: tuple[str, ...] = ()  # Each is key=value.
    without: frozenset[int] = frozenset()

    def page(self, size: int, cursor: str = "") -> Page:
        after = Position.parse(cursor) if cursor else None
        found = self._positions(size + 1, after)
        return Page(after, found[:size], found[size - 1].cursor if len(found) > size else None)

    def next_open(self, item: Item, user_id: int | None, shown: Page) -> Position | None:
        """The next that nobody else has claimed, nor this person approved. It wraps round."""
        taken, here = (
            frozenset([item.pk, *_not_for(user_id or 0, timezone.now())]),
            Position.of(item),
        )
        # Nearly always it is on the page that is shown, which spares a query.
        if shown.after is None or shown.after.rank(self.order) <= here.rank(self.order):
            for each in shown.positions:
                if each.rank(self.order) > here.rank(self.order) and each.id not in taken:
                    return each
        others = replace(self, without=taken)
        return next(iter(others._positions(1, here) or others._positions(1)), None)

    def _positions(self, most: int, after: Position | None = None) -> list[Position]:
        """One query for each stretch that an index keeps in order."""
        few, conditions = self._conditions
        alone = len(self.inbox_ids) == 1 and self.order == Order.PRIORITY and not few
        inboxes = self.inbox_ids[0] if alone else self.inbox_ids
        statuses = [None] if few else list(map(Item.Status, self.statuses or Item.Status.values))
        found: list[Position] = []
        for status in statuses:
            rows: list[Any] = []
            for start in self._starts(after):
                if len(rows) < most:
                    stretch = (self.order, status, inboxes, self._left_out, *start)
                    rows += (
                        _stretch(*stretch).filter(*conditions)[:most]
                        if conditions
                        else _first_of(Limit(most), *stretch)
                    )
            found += map(Position._make, rows)
        # One that moved between two of the queries is in both.
        unique = list({each.id: each for each in found}.values())
        if len(statuses) > 1:
            unique.sort(key=lambda each: each.rank(self.order))
        return unique[:most]

    def _starts(self, at: Position | None) -> list[tuple[int | None, datetime | None, int | None]]:
        if at is None:
            return [(None, None, None)]
        if self.order != Order.PRIORITY:
            return [(None, at.asked_at, at.id)]
        return [at, (at.priority, None, None)]

    @cached_property
    def _left_out(self) -> tuple[int, ...] | None:
        return (*self.without, *(_snoozed(timezone.now()) if self.snoozed is False else ())) or None

    @cached_property
    def _conditions(self) -> tuple[bool, list[Any]]:
        """Those beyond the plain queue's, and whether they leave only a few ids."""
        few = False
        conditions: list[Any] = []
        for rows, column, ids in self._requirements():
            if ids is None:
                conditions.append(Exists(rows.filter(**{column: OuterRef("pk")})))
            else:
                few = True
                conditions.append(Q(pk__in=among(ids)))
        if few and self.statuses:
            conditions.append(In(unindexed("status"), self.statuses))
        if self.assignee == NOBODY:
            held = Q(assignee__isnull=False) | Q(group__isnull=False) | _claimed()
            conditions.append(~Exists(Handling.objects.filter(held, item=OuterRef("pk"))))
        if self.older_than:
            conditions.append(Q(asked_at__lt=timezone.now() - self.older_than))
        return few, conditions

    def _requirements(self) -> Iterator[tuple[QuerySet[Any], str, list[int] | None]]:
        """Rows of which an item must have one, their column for its id, and those ids if few."""
        if self.words.strip():
            yield search.having(self.words), "item", search.matching(self.words, FEW)
        pairs = (each.partition("=") for each in self.badges)
        wanted: list[QuerySet[Any]] = [Badge.objects.filter(key=k, value=v) for k, _, v in pairs]
        if self.thread_key:
            wanted.append(Item.objects.filter(thread__key=self.thread_key))
        if self.graph:
            wanted.append(Item.objects.filter(thread__graph=self.graph))
        if self.action:
            wanted.append(NamedAction.objects.filter(name=self.action))
        if self.assignee not in ("", NOBODY):
            wanted.append(_held_by(self.assignee))
        if self.snoozed:
            wanted.append(Handling.objects.filter(snoozed_until__gt=timezone.now()))
        for rows in wanted:
            column = "pk" if rows.model is Item else "item"
            ids = list(rows.order_by().values_list(column, flat=True)[:FEW])
            yield rows, column, ids if len(ids) < FEW else None


def _stretch(
    order: Order,
    status: Item.Status | None,
    inboxes: int | tuple[int, ...],
    left_out: tuple[int, ...] | None,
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
    if priority is not None:
        items = items.filter(Q(priority=priority) if asked_at else Q(priority__lt=priority))
    if asked_at and order == Order.NEWEST:
        items = items.filter(Q(asked_at__lt=asked_at) | Q(pk__lt=pk), asked_at__lte=asked_at)
    elif asked_at:
        items = items.filter(Q(asked_at__gt=asked_at) | Q(pk__gt=pk), asked_at__gte=asked_at)
    return items.values_list(*Position._fields)


@compiled_once
def _first_of(most: Limit, *stretch: Any) -> QuerySet[Item, Any]:
    return _stretch(*stretch)[:most]


@compiled_once
def _items(ids: tuple[int, ...]) -> QuerySet[Item]:
    items = Item.objects.filter(pk__in=among(ids)).select_related("thread", "content", "oversight")
    return items.defer("content__rendered")


@compiled_once
def _inboxes(ids: tuple[int, ...]) -> QuerySet[Inbox]:
    return Inbox.objects.filter(pk__in=among(ids))


@compiled_once
def _snoozed(now: datetime) -> QuerySet[Handling, int]:
    return Handling.objects.filter(snoozed_until__gt=now).values_list("item", flat=True)


@compiled_once
def _not_for(user_id: int, now: datetime) -> QuerySet[Handling, int]:
    claimed = Handling.objects.filter(claimed_until__gt=now).exclude(claimer_id=user_id)
    waiting = Decision.objects.filter(outcome=Decision.Outcome.COLLECTING.value)
    approved = waiting.alias(by=unindexed("user_id")).filter(by=user_id)
    return claimed.values_list("item", flat=True).union(approved.values_list("item"), all=True)


def _claimed() -> Q:
    return Q(claimed_until__gt=timezone.now())


def _held_by(username: str) -> QuerySet[Handling]:
    user = (
        get_user_model().objects.filter(username=username).values_list("pk", flat=True).first() or 0
    )
    groups = list(Group.objects.filter(members=user).values_list("pk", flat=True))
    theirs = Q(assignee_id=user) | Q(_claimed(), claimer_id=user) | Q(group_id__in=groups)
    return Handling.objects.filter(theirs)
