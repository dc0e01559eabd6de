"""Reads the queue: which items, in what order, and how many. Pages, API and CLI share it."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from enum import StrEnum

from django.db.models import Count, Q, QuerySet
from django.utils import timezone

from reviewqueue import lifecycle, search
from reviewqueue.errors import Invalid
from reviewqueue.models import Decision, Group, Handling, Item, NamedAction
from reviewqueue.workflow.badges import having

NOBODY = "-"  # As an assignee. No user name starts with it.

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


@dataclass(frozen=True)
class Page:
    items: list[Item]
    next_cursor: str | None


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

    def items(self) -> QuerySet[Item]:
        items = Item.objects.filter(inbox_id__in=self.inbox_ids).select_related("inbox", "thread")
        if self.statuses:
            items = items.filter(status__in=self.statuses)
        if self.thread_key:
            items = items.filter(thread__key=self.thread_key)
        if self.words.strip():
            items = items.filter(search.matching(self.words))
        if self.graph:
            items = items.filter(thread__graph=self.graph)
        if self.action:
            items = items.filter(pk__in=NamedAction.objects.filter(name=self.action).values("item"))
        if self.badges:
            items = items.filter(having(self.badges))
        if self.assignee:
            held = Q(pk__in=_held_by(self.assignee).values("item"))
            items = items.filter(~held if self.assignee == NOBODY else held)
        if self.older_than:
            items = items.filter(asked_at__lt=timezone.now() - self.older_than)
        if self.snoozed is not None:
            snoozed = Q(pk__in=_snoozed().values("item"))
            items = items.filter(snoozed if self.snoozed else ~snoozed)
        return items.order_by(*_COLUMNS[self.order])

    def page(self, size: int, cursor: str = "", *related: str) -> Page:
        """By position and not by offset, so that a page stays put while earlier ones empty."""
        items = self.items().filter(self._after(cursor)) if cursor else self.items()
        found = list(items.select_related("inbox", *related)[: size + 1])
        return Page(found[:size], cursor_at(found[size - 1]) if len(found) > size else None)

    def next_open(self, item: Item, user_id: int | None) -> Item | None:
        """The next that nobody else has claimed, nor this person approved. It wraps round."""
        claims = Handling.objects.filter(claimed_until__gt=timezone.now())
        others = replace(self, statuses=(Item.Status.OPEN,)).items().exclude(pk=item.pk)
        others = others.exclude(pk__in=claims.exclude(claimer_id=user_id or 0).values("item"))
        approved = Decision.objects.filter(
            user_id=user_id or 0, outcome=Decision.Outcome.COLLECTING
        )
        others = others.exclude(pk__in=approved.values("item"))
        return others.filter(self._after(cursor_at(item))).first() or others.first()

    def _after(self, cursor: str) -> Q:
        match = re.fullmatch(r"(-?[0-9]{1,4})_(-?[0-9]{1,16})_([0-9]{1,18})", cursor)
        if not match:
            raise Invalid("The cursor is not one that this server gave out.", "cursor")
        priority, ticks, pk = map(int, match.groups())
        at = _EPOCH + ticks * _TICK
        if self.order == Order.NEWEST:
            return Q(asked_at__lt=at) | Q(asked_at=at, pk__lt=pk)
        later = Q(asked_at__gt=at) | Q(asked_at=at, pk__gt=pk)
        if self.order == Order.OLDEST:
            return later
        return Q(priority__lt=priority) | Q(later, priority=priority)


def cursor_at(item: Item) -> str:
    return f"{item.priority}_{(item.asked_at - _EPOCH) // _TICK}_{item.pk}"


def counts(inbox_ids: tuple[int, ...]) -> Counter[tuple[int, str]]:
    """Unfinished items by inbox and status."""
    items = Item.objects.filter(inbox_id__in=inbox_ids, status__in=lifecycle.UNFINISHED)
    rows = items.values_list("inbox_id", "status").annotate(count=Count("*")).order_by()
    return Counter({(inbox_id, status): count for inbox_id, status, count in rows})


def handling_counts(inbox_ids: tuple[int, ...], username: str) -> Counter[tuple[int, str]]:
    """Open items by inbox: "snoozed", and of the rest those "held" by anyone, and "mine"."""
    asleep = Q(snoozed_until__gt=timezone.now())
    rows = (
        Handling.objects.filter(item__inbox_id__in=inbox_ids, item__status=Item.Status.OPEN)
        .values("item__inbox_id")
        .annotate(
            snoozed=Count("pk", filter=asleep),
            held=Count("pk", filter=_holder(NOBODY) & ~asleep),
            mine=Count("pk", filter=_holder(username) & ~asleep),
        )
    )
    found: Counter[tuple[int, str]] = Counter()
    for row in rows:
        inbox = row["item__inbox_id"]
        found[inbox, "snoozed"], found[inbox, "held"] = row["snoozed"], row["held"]
        found[inbox, "mine"] = row["mine"]
    return found


def _snoozed() -> QuerySet[Handling]:
    return Handling.objects.filter(snoozed_until__gt=timezone.now())


def _held_by(username: str) -> QuerySet[Handling]:
    return Handling.objects.filter(_holder(username))


def _holder(username: str) -> Q:
    """For NOBODY, anyone at all, for the caller to negate."""
    claimed = Q(claimed_until__gt=timezone.now())
    if username == NOBODY:
        return Q(assignee__isnull=False) | Q(group__isnull=False) | claimed
    theirs = Q(assignee__username=username) | Q(claimed, claimer__username=username)
    return theirs | Q(group__in=Group.objects.filter(members__username=username))
