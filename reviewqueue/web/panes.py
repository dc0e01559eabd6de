"""Draws the queue's panes. A page and an htmx swap are made of the same partials."""

import json
from dataclasses import dataclass, field

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from reviewqueue import access, deciding, jsontext, lifecycle, reading, repeats
from reviewqueue.access import Actor
from reviewqueue.delivery import recovery
from reviewqueue.models import Decision, Item
from reviewqueue.questions.model import Kind
from reviewqueue.sync import passes
from reviewqueue.web.answer_form import AnswerForm
from reviewqueue.web.frame import Frame
from reviewqueue.web.guard import is_htmx
from reviewqueue.web.place import VIEWS, Place
from reviewqueue.web.story import Story

PAGE_SIZE = 50


@dataclass
class ItemPane:
    actor: Actor
    item: Item
    posted: dict[str, str] | None = None
    refusal: str = ""
    not_taken: list[str] = field(default_factory=list)  # What was typed for a refused answer.
    confirming: str = ""  # A Decision.Action that acts on the whole thread.
    exact: dict[str, object] | None = None

    def __post_init__(self) -> None:
        item = self.item
        self.question = reading.shown(item)
        self.description, *descriptions = json.loads(item.content.rendered)
        self.form = AnswerForm(self.question, descriptions, self.posted)
        self.may_decide = access.may_decide(self.actor, item.inbox)
        self.answerable = bool(
            self.may_decide
            and item.status == Item.Status.OPEN
            and self.question.parts
            and not (item.note or self.confirming)
        )
        self.stopped_here = lifecycle.awaits_a_person(item)
        self.may_end = self.stopped_here and access.may_end_threads(self.actor, item.inbox)
        self.may_teach = (
            self.actor.is_admin
            and item.content.kind == Kind.INTERRUPT
            and not item.inbox.removed_at
        )
        decisions = item.decisions.select_related("content").prefetch_related(
            "chosen", "deliveries"
        )
        self.stories = [Story(decision) for decision in decisions.order_by("-pk")]
        self.delivery = self.stories[0].delivery if self.stories else None
        self.remedies = recovery.options(self.actor, item, self.delivery)
        jammed = item.jammed and self.stopped_here
        self.repeats = repeats.if_asked_again(item) if jammed else []
        self.may_ask_again = (
            jammed and self.may_decide and (self.actor.is_admin or not self.repeats)
        )

    def others(self) -> list[Item]:
        return deciding.other_questions(self.item)

    def thread_version(self) -> str:
        return deciding.thread_version(self.item)

    def state(self) -> str:
        return state_of(self.item)


def state_of(item: Item) -> str:
    """Changes whenever the item's pane would, so that the page can tell it is out of date."""
    latest = item.deliveries.order_by("pk").values_list("pk", "state", "cause").last()
    return jsontext.digest([item.status, item.version, item.note, latest])[:12]


def queue_context(frame: Frame) -> dict[str, object]:
    place = frame.place
    inboxes = place.inboxes(frame.inboxes)
    passes.watch([inbox.pk for inbox in inboxes])
    page = place.selection(frame.inboxes).page(PAGE_SIZE, place.after)
    return {
        "frame": frame,
        "actor": frame.actor,
        "place": place,
        "view": VIEWS[place.view],
        "heading": inboxes[0].name if inboxes and place.inbox == inboxes[0].slug else "All inboxes",
        "troubles": [frame.troubles[inbox.pk] for inbox in inboxes if inbox.pk in frame.troubles],
        "page": page,
        "first_page": place.at().url if place.after else "",
        "next_page": place.at(after=page.next_cursor).url if page.next_cursor else "",
        "sendable_again": place.view == "attention"
        and page.items
        and frame.actor.role != "auditor",
    }


def show(
    request: HttpRequest, frame: Frame, pane: ItemPane | None, status: int = 200
) -> HttpResponse:
    if pane and any(s.decision.unread_outcome for s in pane.stories):
        seen = Decision.objects.filter(item=pane.item, user_id=frame.actor.user_id or 0)
        seen.update(unread_outcome=False)
    context = queue_context(frame) | {"pane": pane, "open_id": pane.item.pk if pane else None}
    template = "queue/swap.html" if is_htmx(request) else "queue/page.html"
    return render(request, template, context, status=status)


def frame_for(request: HttpRequest, actor: Actor) -> Frame:
    frame = Frame(actor, Place.of(request))
    if not frame.place.inboxes(frame.inboxes):
        frame.place = frame.place.at(inbox=Place().inbox, after=frame.place.after)
    return frame
