"""Reads the queue: which items, in what order, and how many. Pages, API and CLI share it."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta

from django.db.models import Count, Q, QuerySet

from reviewqueue import lifecycle
from reviewqueue.errors import Invalid
from reviewqueue.models import Item

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_TICK = timedelta(microseconds=1)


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
    newest_first: bool = False

    def items(self) -> QuerySet[Item]:
        items = Item.objects.filter(inbox_id__in=self.inbox_ids).select_related("inbox", "thread")
        if self.statuses:
            items = items.filter(status__in=self.statuses)
        if self.thread_key:
            items = items.filter(thread__key=self.thread_key)
        for word in self.words.split()[:10]:
            items = items.filter(
                Q(title__icontains=word)
                | Q(summary__icontains=word)
                | Q(thread__key__icontains=word)
            )
        if self.newest_first:
            return items.order_by("-asked_at", "-id")
        return items.order_by("-priority", "asked_at", "id")

    def page(self, size: int, cursor: str = "", *related: str) -> Page:
        """By position and not by offset, so that a page stays put while earlier ones empty."""
        items = self.items().filter(self._after(cursor)) if cursor else self.items()
        found = list(items.select_related("inbox", *related)[: size + 1])
        return Page(found[:size], cursor_at(found[size - 1]) if len(found) > size else None)

    def next_open(self, item: Item) -> Item | None:
        """The open item after this one, wrapping round at the end."""
        others = replace(self, statuses=(Item.Status.OPEN,)).items().exclude(pk=item.pk)
        return others.filter(self._after(cursor_at(item))).first() or others.first()

    def _after(self, cursor: str) -> Q:
        match = re.fullmatch(r"(-?[0-9]{1,4})_(-?[0-9]{1,16})_([0-9]{1,18})", cursor)
        if not match:
            raise Invalid("The cursor is not one that this server gave out.", "cursor")
        priority, ticks, pk = map(int, match.groups())
        at = _EPOCH + ticks * _TICK
        if self.newest_first:
            return Q(asked_at__lt=at) | Q(asked_at=at, pk__lt=pk)
        later = Q(asked_at__gt=at) | Q(asked_at=at, pk__gt=pk)
        return Q(priority__lt=priority) | Q(later, priority=priority)


def cursor_at(item: Item) -> str:
    return f"{item.priority}_{(item.asked_at - _EPOCH) // _TICK}_{item.pk}"


def counts(inbox_ids: tuple[int, ...]) -> Counter[tuple[int, str]]:
    """Unfinished items by inbox and status."""
    items = Item.objects.filter(inbox_id__in=inbox_ids, status__in=lifecycle.UNFINISHED)
    rows = items.values_list("inbox_id", "status").annotate(count=Count("*")).order_by()
    return Counter({(inbox_id, status): count for inbox_id, status, count in rows})
