"""What surrounds every page: the inboxes and views with their counts, and any warnings."""

from collections import Counter
from dataclasses import dataclass

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.functional import cached_property

from reviewqueue.core import access
from reviewqueue.core.access import Actor, Role
from reviewqueue.models import Decision, Inbox, SavedView
from reviewqueue.policies import absences
from reviewqueue.push import limits
from reviewqueue.queue import counters, health, progress
from reviewqueue.queue.health import Trouble
from reviewqueue.queue.queries import FLAGGED
from reviewqueue.web import queries
from reviewqueue.web.queue_params import ALL, VIEWS, QueueParams


@dataclass(frozen=True)
class Link:
    key: str
    label: str
    icon: str
    url: str
    count: int
    current: bool
    trouble: Trouble | None = None
    has_threads: bool = False  # Only when this is the one inbox in view.


class PageContext:
    def __init__(
        self, actor: Actor, params: QueueParams | None = None, section: str = "queue"
    ) -> None:
        self.actor, self.params, self.section = actor, params or QueueParams(), section

    @cached_property
    def inboxes(self) -> list[Inbox]:
        return access.live_inboxes(self.actor)

    @cached_property
    def counts(self) -> Counter[tuple[int, str]]:
        return counters.counts([inbox.pk for inbox in self.inboxes], self.actor.user_id)

    @cached_property
    def troubles(self) -> dict[int, Trouble]:
        return health.troubles(self.inboxes)

    @cached_property
    def _surroundings(self) -> dict[str, bool]:
        ids = None if self.actor.reads_everything else tuple(each.pk for each in self.inboxes)
        [row] = queries.surroundings(self.actor.user_id or 0, ids, *health.heartbeat_window())
        return dict(row)

    @property
    def has_badges(self) -> bool:
        return self._surroundings["has_badges"]

    @property
    def no_worker(self) -> bool:
        return bool(self.inboxes) and not self._surroundings["has_worker"]

    @property
    def has_changes(self) -> bool:
        return self._surroundings["has_changes"]

    @cached_property
    def changes(self) -> list[progress.Progress]:
        return progress.seen_by(self.actor) if self.has_changes else []

    @property
    def changes_wait(self) -> str:
        return "" if self._surroundings["has_worker"] else progress.NO_WORKER

    @cached_property
    def bad_news(self) -> list[Decision]:
        """This person's own decisions that did not go through, until they have looked."""
        if not self._surroundings["has_bad_news"]:
            return []
        return queries.unread_outcomes(
            self.actor.user_id or 0, tuple(inbox.pk for inbox in self.inboxes)
        )

    @cached_property
    def uncovered(self) -> int:
        """For admins: the open items of people who are away, which no delegate could take."""
        return absences.uncovered().count() if self.actor.is_admin else 0

    @cached_property
    def limit_notices(self) -> list[limits.LimitNotice]:
        return limits.notices(self.inboxes) if self.actor.is_admin else []

    @cached_property
    def saved_views(self) -> list[SavedView]:
        has_any = self._surroundings["has_saved_views"]
        return queries.saved_views(self.actor.user_id or 0) if has_any else []

    @property
    def saved_here(self) -> SavedView | None:
        here = self.params.at().query if self.section == "queue" else None
        return next((view for view in self.saved_views if view.query == here), None)

    def count(self, view: str) -> int:
        return sum(self._count(inbox.pk, view) for inbox in self.params.inboxes(self.inboxes))

    def _count(self, inbox_id: int, view: str) -> int:
        if view in ("mine", "snoozed"):
            return self.counts[inbox_id, view]
        total = sum(self.counts[inbox_id, status] for status in VIEWS[view].statuses)
        total += self.counts[inbox_id, FLAGGED] if VIEWS[view].or_flagged else 0
        left_out = {"open": ["snoozed"], "unassigned": ["snoozed", "held"]}.get(view, [])
        return total - sum(self.counts[inbox_id, each] for each in left_out)

    @cached_property
    def open_count(self) -> int:
        return self.count("open")

    def view_links(self) -> list[Link]:
        here = self.params.view if self.section == "queue" else ""
        params = self.params.unfiltered()
        return [
            Link(key, v.label, v.icon, params.at(view=key).url, self.count(key), key == here)
            for key, v in VIEWS.items()
            if self.actor.role != Role.AUDITOR or key != "mine"
        ]

    def inbox_links(self) -> list[Link]:
        here = self.params.inbox if self.section == "queue" else ""
        in_view = self.params.inboxes(self.inboxes)
        links = [
            Link(
                inbox.slug,
                inbox.name,
                "dot",
                self.params.at(inbox=inbox.slug).url,
                self._count(inbox.pk, "open"),
                inbox.slug == here,
                self.troubles.get(inbox.pk),
                inbox.source_kind.has_threads and in_view == [inbox],
            )
            for inbox in self.inboxes
        ]
        total = sum(link.count for link in links)
        everything = self.params.at(inbox=ALL).url
        return [Link(ALL, "All inboxes", "layers", everything, total, here == ALL), *links]


def render_page(
    request: HttpRequest,
    actor: Actor,
    section: str,
    template: str,
    context: dict[str, object],
    status: int = 200,
) -> HttpResponse:
    """A page other than the queue."""
    slug = request.session.get("inbox", ALL)
    if section == "threads" and request.resolver_match:
        slug = request.resolver_match.kwargs["slug"]
    page_context = PageContext(actor, QueueParams(inbox=slug), section)
    if not page_context.params.inboxes(page_context.inboxes):
        page_context.params = QueueParams()
    return render(
        request, template, context | {"page_context": page_context, "actor": actor}, status=status
    )
