"""Where in the queue a person is. All of it is in the URL."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import lru_cache
from urllib.parse import urlencode

from django.http import HttpRequest
from django.urls import reverse
from django.utils.functional import cached_property

from reviewqueue.items.status import NEEDS_ATTENTION
from reviewqueue.models import Inbox, Item
from reviewqueue.queue.listing import NOBODY, Selection
from reviewqueue.queue.positions import Order

ALL = "all"
Status = Item.Status


@dataclass(frozen=True)
class View:
    label: str
    icon: str
    when_empty: tuple[str, str]
    statuses: tuple[str, ...] = (Status.OPEN,)
    snoozed: bool | None = False
    or_flagged: bool = False


VIEWS = {
    "open": View(
        "Open",
        "inbox",
        ("No questions are waiting", "When an agent pauses, its question appears here by itself."),
    ),
    "mine": View(
        "Mine", "person", ("Nothing is yours", "What you claim, or are assigned, shows here.")
    ),
    "unassigned": View(
        "Unassigned",
        "circle",
        ("Nothing is unassigned", "Open questions that nobody has taken show here."),
    ),
    "snoozed": View(
        "Snoozed",
        "moon",
        ("Nothing is snoozed", "A snoozed question waits here, and then goes back to Open."),
        snoozed=True,
    ),
    "sending": View(
        "On its way",
        "send",
        ("Nothing is on its way", "A decision stays here until its agent has taken it."),
        (Status.DECIDED,),
        None,
    ),
    "attention": View(
        "Needs attention",
        "alert",
        (
            "Nothing needs attention",
            "An answer shows here if it failed, may not have arrived, or was not followed.",
        ),
        NEEDS_ATTENTION,
        None,
        or_flagged=True,
    ),
    "closed": View(
        "Closed",
        "check",
        ("Nothing is closed yet", "Questions come here once they are answered, here or elsewhere."),
        (Status.DELIVERED, Status.SUPERSEDED, Status.DISMISSED),
        None,
    ),
}
AGES = {
    "10m": ("10 minutes", timedelta(minutes=10)),
    "1h": ("an hour", timedelta(hours=1)),
    "1d": ("a day", timedelta(days=1)),
    "7d": ("a week", timedelta(days=7)),
}
ORDERS = {Order.PRIORITY: "Priority", Order.OLDEST: "Oldest first", Order.NEWEST: "Newest first"}
SIZES = ("10", "25", "50", "100", "200")
MOST_BADGES = 10


@dataclass(frozen=True)
class QueueParams:
    inbox: str = ALL
    view: str = "open"
    q: str = ""
    graph: str = ""
    action: str = ""
    assignee: str = ""
    age: str = ""
    sort: str = ""
    size: str = "50"
    after: str = ""
    badge: tuple[str, ...] = ()  # Each is key=value.

    @classmethod
    def of(cls, request: HttpRequest) -> "QueueParams":
        def text(name: str) -> str:
            return request.GET.get(name, "").strip()[:200]

        def among(name: str, allowed: Collection[str]) -> str:
            return text(name) if text(name) in allowed else str(getattr(cls, name))

        badges = (each[:201] for each in request.GET.getlist("badge") if "=" in each[:201])
        return cls(
            inbox=text("inbox") or ALL,
            view=among("view", VIEWS),
            age=among("age", AGES),
            sort=among("sort", ORDERS),
            size=among("size", SIZES),
            badge=tuple(sorted(set(badges))[:MOST_BADGES]),
            **{name: text(name) for name in ("q", "graph", "action", "assignee", "after")},
        )

    def parameters(self) -> list[tuple[str, str]]:
        values = ((name, getattr(self, name)) for name in self.__dataclass_fields__)
        given = [(k, v) for k, v in values if k == "inbox" or v != getattr(QueueParams, k)]
        return [(k, each) for k, v in given for each in (v if k == "badge" else [v])]

    @cached_property
    def query(self) -> str:
        return urlencode(self.parameters())

    @property
    def url(self) -> str:
        return _url(self)

    @property
    def page_size(self) -> int:
        return int(self.size)

    @property
    def is_of_open_items(self) -> bool:
        return VIEWS[self.view].statuses == (Status.OPEN,)

    def filters(self) -> list[str]:
        """In words."""
        person = "Unassigned" if self.assignee == NOBODY else f"With {self.assignee}"
        described = [
            (self.q, f"“{self.q}”"),
            (self.graph, f"Graph {self.graph}"),
            (self.action, f"Action {self.action}"),
            *((each, each.replace("=", ": ", 1)) for each in self.badge),
            (self.assignee, person),
            (self.age, f"Older than {AGES[self.age][0]}" if self.age else ""),
            (self.sort, ORDERS[Order(self.sort)] if self.sort else ""),
        ]
        return [words for value, words in described if value]

    def unfiltered(self) -> "QueueParams":
        return QueueParams(self.inbox, self.view, size=self.size)

    def item_url(self, item_id: int) -> str:
        return f"{reverse('item', args=[item_id])}?{self.query}"

    def at(self, **changes: str) -> "QueueParams":
        return replace(self, badge=self.badge, **({"after": ""} | changes))

    def inboxes(self, visible: Sequence[Inbox]) -> list[Inbox]:
        return [inbox for inbox in visible if self.inbox in (ALL, inbox.slug)]

    def selection(self, visible: Sequence[Inbox], username: str) -> Selection:
        view = VIEWS[self.view]
        return Selection(
            inbox_ids=tuple(inbox.pk for inbox in self.inboxes(visible)),
            statuses=view.statuses,
            or_flagged=view.or_flagged,
            words=self.q,
            order=Order(self.sort or (Order.NEWEST if self.view == "closed" else Order.PRIORITY)),
            graph=self.graph,
            action_like=self.action,
            badges=self.badge,
            assignee={"mine": username, "unassigned": NOBODY}.get(self.view, self.assignee),
            older_than=AGES[self.age][1] if self.age else None,
            # A search that left out the snoozed ones would say that they do not exist.
            snoozed=None if self.q and not view.snoozed else view.snoozed,
        )


@lru_cache(maxsize=500)
def _url(params: QueueParams) -> str:
    """The sidebar links to dozens of places, and to the same ones on every page."""
    return f"{reverse('queue')}?{params.query}"
