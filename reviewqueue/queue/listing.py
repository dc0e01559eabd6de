"""Reads the queue: which items, and in what order. Pages, API and CLI share it.

A page costs the same at any size. A filter that few items pass gives their ids, which are sorted.
Otherwise an index is walked in order until the page is full.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Any

from django.contrib.auth import get_user_model
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.db.models.lookups import In
from django.utils import timezone
from django.utils.functional import cached_property

from reviewqueue.db.compiled import Limit
from reviewqueue.db.expressions import among, unindexed
from reviewqueue.items import search
from reviewqueue.models import Badge, Group, Handling, Inbox, Item, NamedAction
from reviewqueue.queue import queries
from reviewqueue.queue.positions import Order, Position

NOBODY = "-"  # As an assignee. No user name starts with it.
FEW = 3000


@dataclass(frozen=True)
class Page:
    after: Position | None
    positions: list[Position]
    next_cursor: str | None

    @property
    def ids(self) -> tuple[int, ...]:
        return tuple(each.id for each in self.positions)

    def within(self, most_bytes: int) -> tuple["Page", int]:
        """The page cut to that many bytes of payload, but to one item at least, and its size."""
        sizes, total = dict(queries.payload_sizes(self.ids)), 0
        for count, pk in enumerate(self.ids):
            if count and total + sizes[pk] > most_bytes:
                kept = self.positions[:count]
                return replace(self, positions=kept, next_cursor=kept[-1].cursor), total
            total += sizes[pk]
        return self, total

    def items(self) -> list[Item]:
        found = {item.pk: item for item in queries.listed_items(self.ids)}
        inboxes = Inbox.objects.in_bulk({item.inbox_id for item in found.values()})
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
    action_like: str = ""  # As a person typed it.
    assignee: str = ""  # A claim counts as well, and so does a group that they are in.
    older_than: timedelta | None = None
    snoozed: bool | None = None
    badges: tuple[str, ...] = ()  # Each is key=value.
    without: frozenset[int] = frozenset()
    contradicted: bool | None = None
    only_flagged: bool = False
    or_flagged: bool = False  # Those too, whatever their status.

    def page(self, size: int, cursor: str = "") -> Page:
        after = Position.parse(cursor) if cursor else None
        found = self._positions(size + 1, after)
        return Page(after, found[:size], found[size - 1].cursor if len(found) > size else None)

    def next_open(self, item: Item, user_id: int | None, shown: Page) -> Position | None:
        """The next that nobody else has claimed, nor this person approved. It wraps round."""
        taken, here = (
            frozenset([item.pk, *queries.not_for(user_id or 0, timezone.now())]),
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
        if self.or_flagged:
            by_status = replace(self, or_flagged=False)
            flagged = replace(by_status, statuses=(), only_flagged=True)
            both = by_status._positions(most, after) + flagged._positions(most, after)
            return self._in_order(both)[:most]
        few, conditions = self._conditions
        alone = len(self.inbox_ids) == 1 and self.order == Order.PRIORITY and not few
        inboxes = self.inbox_ids[0] if alone else self.inbox_ids
        statuses = [None] if few else list(map(Item.Status, self.statuses or Item.Status.values))
        left_out = tuple(self.without) or None
        awake_at = timezone.now() if self.snoozed is False else None
        found: list[Position] = []
        for status in statuses:
            rows: list[Any] = []
            for start in self._starts(after):
                if len(rows) < most:
                    stretch = (self.order, status, inboxes, left_out, awake_at, *start)
                    rows += (
                        queries.stretch(*stretch).filter(*conditions)[:most]
                        if conditions
                        else queries.first_of(Limit(most), *stretch)
                    )
            found += map(Position._make, rows)
        return self._in_order(found)[:most]

    def _in_order(self, found: list[Position]) -> list[Position]:
        # One that moved between two of the queries is in both.
        unique = {each.id: each for each in found}.values()
        return sorted(unique, key=lambda each: each.rank(self.order))

    def _starts(self, at: Position | None) -> list[tuple[int | None, datetime | None, int | None]]:
        if at is None:
            return [(None, None, None)]
        if self.order != Order.PRIORITY:
            return [(None, at.asked_at, at.id)]
        return [at, (at.priority, None, None)]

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
        if self.contradicted is False:
            conditions.append(Q(contradicted=False))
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
        if self.contradicted:
            wanted.append(Item.objects.filter(contradicted=True))
        if self.only_flagged:
            wanted.append(Item.objects.filter(flagged=True))
        if self.graph:
            wanted.append(Item.objects.filter(thread__graph=self.graph))
        if self.action:
            wanted.append(NamedAction.objects.filter(name=self.action))
        if self.action_like:
            wanted.append(
                NamedAction.objects.filter(name__in=search.actions_like(self.action_like))
            )
        if self.assignee not in ("", NOBODY):
            wanted.append(_held_by(self.assignee))
        if self.snoozed:
            wanted.append(Handling.objects.filter(snoozed_until__gt=timezone.now()))
        for rows in wanted:
            column = "pk" if rows.model is Item else "item"
            ids = list(rows.order_by().values_list(column, flat=True)[:FEW])
            yield rows, column, ids if len(ids) < FEW else None


def _claimed() -> Q:
    return Q(claimed_until__gt=timezone.now())


def _held_by(username: str) -> QuerySet[Handling]:
    user = (
        get_user_model().objects.filter(username=username).values_list("pk", flat=True).first() or 0
    )
    groups = list(Group.objects.filter(members=user).values_list("pk", flat=True))
    theirs = Q(assignee_id=user) | Q(_claimed(), claimer_id=user) | Q(group_id__in=groups)
    theirs |= Q(kept_for_id__in=groups)
    return Handling.objects.filter(theirs)
