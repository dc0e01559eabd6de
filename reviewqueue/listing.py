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
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from reviewqueue import search
from reviewqueue.errors import Invalid
from reviewqueue.models import Badge, Decision, Group, Handling, Inbox, Item, NamedAction
from reviewqueue.queries import among, compiled_once, unindexed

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
        statuses = self.statuses or tuple(Item.Status.values)
        few, items = self._filtered
        stretches: list[QuerySet[Any]]
        if few:
            stretches = [items.alias(state=unindexed("status")).filter(state__in=statuses)]
        else:
            stretches = [items.filter(status=status) for status in statuses]
        found: list[Position] = []
        for stretch in stretches:
            rows: list[Any] = []
            for part in self._after(after) if after else [Q()]:
                if len(rows) < most:
                    rows += stretch.filter(part).values_list(*Position._fields)[:most]
            found += map(Position._make, rows)
        # One whose status changed between two of the queries is in both.
        return sorted(
            {each.id: each for each in found}.values(), key=lambda each: each.rank(self.order)
        )[:most]

    @cached_property
    def _filtered(self) -> tuple[bool, QuerySet[Item]]:
        items, few = Item.objects.order_by(*_COLUMNS[self.order]), False
        for rows, column, ids in self._requirements():
            if ids is not None:
                items, few = items.filter(pk__in=among(ids)), True
            else:
                items = items.filter(Exists(rows.filter(**{column: OuterRef("pk")})))
        if len(self.inbox_ids) == 1 and self.order == Order.PRIORITY and not few:
            items = items.filter(inbox_id=self.inbox_ids[0])
        else:
            items = items.alias(box=unindexed("inbox_id")).filter(box__in=self.inbox_ids)
        if self.assignee == NOBODY:
            held = Q(assignee__isnull=False) | Q(group__isnull=False) | _claimed()
            items = items.filter(~Exists(Handling.objects.filter(held, item=OuterRef("pk"))))
        if self.older_than:
            items = items.filter(asked_at__lt=timezone.now() - self.older_than)
        if left_out := [
            *self.without,
            *(_snoozed(timezone.now()) if self.snoozed is False else ()),
        ]:
            items = items.exclude(pk__in=among(left_out))
        return few, items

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

    def _after(self, at: Position) -> list[Q]:
        if self.order == Order.NEWEST:
            return [Q(asked_at__lte=at.asked_at) & (Q(asked_at__lt=at.asked_at) | Q(pk__lt=at.id))]
        later = Q(asked_at__gte=at.asked_at) & (Q(asked_at__gt=at.asked_at) | Q(pk__gt=at.id))
        if self.order == Order.OLDEST:
            return [later]
        return [Q(later, priority=at.priority), Q(priority__lt=at.priority)]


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
