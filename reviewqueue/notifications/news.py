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
from reviewqueue.models import Channel, Inbox, Item, Message
from reviewqueue.notifications import audience
from reviewqueue.notifications.decided import Decided, decided_in
from reviewqueue.notifications.outbox import Occasion

MOST_ENTRIES = 100
_ABSENT = "in_place_of__username"
# So that one failure is not lost behind a thousand new items.
_PRESSING_FIRST = (
    Occasion.FAILED,
    Occasion.LIMITED,
    Occasion.OVERDUE,
    Occasion.UNCOVERED,
    Occasion.TURN,
    Occasion.ASSIGNED,
    Occasion.NEW,
    Occasion.DECIDED,
)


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
    inbox_name: str = ""
    in_place_of: str = ""  # For a delegate: the absent person whom it concerns.
    headline: str = ""
    decided: Decided | None = None

    @classmethod
    def of(
        cls, item: Item, occasions: tuple[Occasion, ...], in_place_of: str, decided: Decided | None
    ) -> "Entry":
        masking = Masking.parse(item.inbox.masking)
        # Stored items take a while to follow a change of masking, and a message cannot be recalled.
        lines = (item.title, item.current_summary, item.headline)
        title, summary, headline = lines if item.masked_with == masking.key else ("", "", "")
        handling = getattr(item, "handling", None)
        assignee = handling.assignee.username if handling and handling.assignee else None
        group = handling.group.name if handling and handling.group else None
        more = (item.contradicted, item.flagged, item.inbox.name, in_place_of, headline, decided)
        return cls(item.pk, occasions, item.status, title, summary, assignee, group, *more)

    @property
    def url(self) -> str | None:
        return item_url(self.item_id)


@dataclass(frozen=True)
class News:
    inbox: Inbox | None = None  # None if it is for one person, from any of their inboxes.
    key: UUID = field(default_factory=uuid4)
    made_at: datetime = field(default_factory=timezone.now)
    is_test: bool = False
    total: int = 0
    counts: tuple[tuple[Occasion, int], ...] = ()
    entries: tuple[Entry, ...] = ()
    is_digest: bool = False

    @classmethod
    def of(cls, message: Message, channel: Channel) -> "News":
        # At each attempt: an item may have moved to another inbox, or a person have lost theirs.
        if inbox := channel.inbox:
            notices = message.notices.filter(item__inbox=inbox)
        else:
            notices = audience.wanted(channel).filter(message=message)
        noted: dict[int, set[Occasion]] = defaultdict(set)
        absent: dict[int, str] = {}
        for item_id, occasion, name in notices.values_list("item_id", "occasion", _ABSENT):
            absent[item_id] = absent.get(item_id) or name or ""
            noted[item_id].add(Occasion(occasion))
        told = {pk: _in_order(occasions) for pk, occasions in noted.items()}
        listed = sorted(told, key=lambda pk: (_PRESSING_FIRST.index(told[pk][0]), pk))
        items = Item.objects.select_related("inbox", "handling__assignee", "handling__group")
        found = items.in_bulk(listed[:MOST_ENTRIES])
        decided = decided_in(message, found.keys())
        entries = tuple(
            Entry.of(found[pk], told[pk], absent[pk], decided.get(pk))
            for pk in listed[:MOST_ENTRIES]
        )
        counted = Counter(occasion for each in told.values() for occasion in each)
        counts = tuple((each, counted[each]) for each in _PRESSING_FIRST if each in counted)
        return cls(
            inbox,
            message.key,
            message.made_at,
            False,
            len(told),
            counts,
            entries,
            channel.is_digest,
        )

    @property
    def url(self) -> str | None:
        query = f"?{urlencode({'inbox': self.inbox.slug})}" if self.inbox else ""
        return _public(reverse("queue") + query)

    @property
    def choices_url(self) -> str | None:
        return _public(f"{reverse('account')}#notifications")


def item_url(item_id: int) -> str | None:
    return _public(reverse("item", args=[item_id]))


def _in_order(occasions: set[Occasion]) -> tuple[Occasion, ...]:
    # A stage's turn also assigns the item to its group, which is no news of its own.
    implied = Occasion.ASSIGNED if Occasion.TURN in occasions else None
    return tuple(each for each in _PRESSING_FIRST if each in occasions and each != implied)


def _public(path: str) -> str | None:
    return settings.PUBLIC_URL + path if settings.PUBLIC_URL else None
