"""What a message says, read from its items as they are stored now."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import datetime
from urllib.parse import urlencode
from uuid import UUID, uuid4

from django.conf import settings
from django.urls import reverse
from django.utils import timezone

from reviewqueue.masking.detection import Masking
from reviewqueue.models import Inbox, Item, Message
from reviewqueue.notifications.outbox import Occasion

MOST_ENTRIES = 100
# So that one failure is not lost behind a thousand new items.
_PRESSING_FIRST = (Occasion.FAILED, Occasion.OVERDUE, Occasion.ASSIGNED, Occasion.NEW)


@dataclass(frozen=True)
class Entry:
    item_id: int
    occasions: tuple[Occasion, ...]
    status: str
    title: str
    summary: str
    assignee: str | None = None
    group: str | None = None
    contradicted: bool = False
    flagged: bool = False

    @classmethod
    def of(cls, item: Item, occasions: tuple[Occasion, ...], masking: Masking) -> "Entry":
        # Stored items take a while to follow a change of masking, and a message cannot be recalled.
        title, summary = (item.title, item.summary) if item.masked_with == masking.key else ("", "")
        handling = getattr(item, "handling", None)
        assignee = handling.assignee.username if handling and handling.assignee else None
        group = handling.group.name if handling and handling.group else None
        marks = (item.contradicted, item.flagged)
        return cls(item.pk, occasions, item.status, title, summary, assignee, group, *marks)

    @property
    def url(self) -> str | None:
        return _public(reverse("item", args=[self.item_id]))


@dataclass(frozen=True)
class News:
    inbox: Inbox
    key: UUID = field(default_factory=uuid4)
    made_at: datetime = field(default_factory=timezone.now)
    is_test: bool = False
    total: int = 0
    counts: tuple[tuple[Occasion, int], ...] = ()
    entries: tuple[Entry, ...] = ()

    @classmethod
    def of(cls, message: Message, inbox: Inbox) -> "News":
        # An item that has moved to another inbox is no longer for this one's people to see.
        notices = message.notices.filter(item__inbox=inbox).values_list("item_id", "occasion")
        ranks: dict[int, set[int]] = defaultdict(set)
        for item_id, occasion in notices:
            ranks[item_id].add(_PRESSING_FIRST.index(Occasion(occasion)))
        listed = sorted(ranks, key=lambda pk: (min(ranks[pk]), pk))[:MOST_ENTRIES]
        items = Item.objects.select_related("handling__assignee", "handling__group").in_bulk(listed)
        masking = Masking.parse(inbox.masking)
        entries = tuple(
            Entry.of(items[pk], tuple(_PRESSING_FIRST[rank] for rank in sorted(ranks[pk])), masking)
            for pk in listed
        )
        counted = Counter(rank for each in ranks.values() for rank in each)
        counts = tuple((_PRESSING_FIRST[rank], counted[rank]) for rank in sorted(counted))
        return cls(inbox, message.key, message.made_at, False, len(ranks), counts, entries)

    @property
    def url(self) -> str | None:
        return _public(f"{reverse('queue')}?{urlencode({'inbox': self.inbox.slug})}")


def _public(path: str) -> str | None:
    return settings.PUBLIC_URL + path if settings.PUBLIC_URL else None
