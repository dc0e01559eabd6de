"""Where in the queue a person is. All of it is in the URL."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from urllib.parse import urlencode

from django.http import HttpRequest
from django.urls import reverse

from reviewqueue import lifecycle
from reviewqueue.listing import Selection
from reviewqueue.models import Inbox, Item

ALL = "all"
Status = Item.Status


@dataclass(frozen=True)
class View:
    label: str
    icon: str
    statuses: tuple[str, ...]
    when_empty: tuple[str, str]


VIEWS = {
    "open": View(
        "Open",
        "inbox",
        (Status.OPEN,),
        ("No questions are waiting", "When an agent pauses, its question appears here by itself."),
    ),
    "sending": View(
        "On its way",
        "send",
        (Status.DECIDED,),
        ("Nothing is on its way", "A decision stays here until its agent has taken it."),
    ),
    "attention": View(
        "Needs attention",
        "alert",
        lifecycle.NEEDS_ATTENTION,
        ("Nothing needs attention", "An answer that failed, or may not have arrived, shows here."),
    ),
    "closed": View(
        "Closed",
        "check",
        (Status.DELIVERED, Status.SUPERSEDED, Status.DISMISSED),
        ("Nothing is closed yet", "Questions come here once they are answered, here or elsewhere."),
    ),
}


@dataclass(frozen=True)
class Place:
    inbox: str = ALL
    view: str = "open"
    q: str = ""
    after: str = ""

    @classmethod
    def of(cls, request: HttpRequest) -> "Place":
        given = request.GET
        view = given.get("view", "")
        return cls(
            inbox=given.get("inbox") or ALL,
            view=view if view in VIEWS else "open",
            q=given.get("q", "").strip()[:200],
            after=given.get("after", ""),
        )

    @property
    def query(self) -> str:
        usual = Place(inbox="")
        return urlencode({k: v for k, v in vars(self).items() if v != getattr(usual, k)})

    @property
    def url(self) -> str:
        return f"{reverse('queue')}?{self.query}"

    def item_url(self, item: Item) -> str:
        return f"{reverse('item', args=[item.pk])}?{self.query}"

    def at(self, **changes: str) -> "Place":
        return replace(self, **({"after": ""} | changes))

    def inboxes(self, visible: Sequence[Inbox]) -> list[Inbox]:
        return [inbox for inbox in visible if self.inbox in (ALL, inbox.slug)]

    def selection(self, visible: Sequence[Inbox]) -> Selection:
        return Selection(
            inbox_ids=tuple(inbox.pk for inbox in self.inboxes(visible)),
            statuses=VIEWS[self.view].statuses,
            words=self.q,
            newest_first=self.view == "closed",
        )
