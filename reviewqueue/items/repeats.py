"""Asking again restarts the thread's whole step. This works out what would run a second time."""

import json
from dataclasses import dataclass

from django.db.models import Q

from reviewqueue.actions.headlines import beyond
from reviewqueue.audit import thread_events
from reviewqueue.items import queries
from reviewqueue.items.status import UNFINISHED
from reviewqueue.lib import jsontext
from reviewqueue.lib.jsontext import Json
from reviewqueue.models import Decision, Item, Thread

_MAY_HAVE_RUN = (Item.Status.DELIVERED, Item.Status.UNKNOWN, Item.Status.SUPERSEDED)


@dataclass(frozen=True)
class Repeat:
    position: str
    name: str
    item: int | None = None  # None for a step that asked nothing.


def if_asked_again(jammed: Item) -> list[Repeat]:
    steps = dict(json.loads(jammed.thread.finished_steps))
    others = jammed.thread.items.filter(checkpoint_id=jammed.checkpoint_id).exclude(pk=jammed.pk)
    waiting = {each.position for each in others if each.status in UNFINISHED}
    found = _listed_earlier(jammed)
    # Where one task holds several questions, its error does not say which of them raised.
    same_error = Q(jammed=True, status=Item.Status.FAILED, position=jammed.position)
    for item in others.filter(Q(status__in=_MAY_HAVE_RUN) | same_error).order_by("pk"):
        # A superseded item ran only if it was answered, and not if it was merely reworded.
        reworded = item.position in waiting or item.fingerprint == jammed.fingerprint
        if item.status != Item.Status.SUPERSEDED or not reworded:
            more = beyond(item.current_summary, item.headline)
            name = f"{item.headline} ({more})" if more else item.headline
            found.append(Repeat(item.position, name, item.pk))
    named = {repeat.position for repeat in found}
    return found + [Repeat(place, name) for place, name in steps.items() if place not in named]


def is_repeat(item: Item, payload: str) -> bool:
    decision = _ask_again_decision(item)
    if decision is None:
        return False
    here = [each for each in _listed_in(decision) if each.position == item.position]
    if item.position != decision.item.position or not _same(payload, decision.item_id):
        return bool(here)
    # The question that failed, unless it may have run itself, or its node had asked it before.
    return any(each.item is None or _same(payload, each.item) for each in here)


def asked_again_from(item: Item) -> str | None:
    """The checkpoint whose step was restarted to give this item, if one was."""
    decision = _ask_again_decision(item)
    return decision.item.checkpoint_id if decision else None


def _listed_earlier(item: Item) -> list[Repeat]:
    decision = _ask_again_decision(item)
    return _listed_in(decision) if decision else []


def _ask_again_decision(item: Item) -> Decision | None:
    """The decision to ask again that gave this item, if one did."""
    copies = queries.copies(item.thread_id, item.checkpoint_id) if item.checkpoint_id else []
    return copies[-1].decision if copies else None


def _listed_in(decision: Decision) -> list[Repeat]:
    return [Repeat(**each) for each in decision.content.read().get("repeats", [])]


def _same(payload: str, item_id: int) -> bool:
    other = Item.objects.filter(pk=item_id).values_list("content__payload", flat=True).get()
    return jsontext.same(json.loads(payload), json.loads(other.real()))


def asks_again(thread: Thread, parent_checkpoint_id: str, payload: Json) -> bool:
    if not thread_events.was_rewound(thread.key):
        return False
    for event in thread_events.events(
        (thread_events.REWIND, thread_events.START, thread_events.MESSAGE), "thread", thread.key
    ):
        facts = event.facts()
        if thread_events.events((thread_events.NOT_DONE,), "change", facts["change"]).exists():
            continue
        if event.kind != thread_events.REWIND:
            return False  # New input is new work.
        # History keeps only a step's last question, so its earlier ones are known by their place.
        if facts["was_answered"] and facts["to_checkpoint"] == parent_checkpoint_id:
            return True
        answered = event.content.read().get("answered", []) if event.content else []
        if jsontext.digest(payload) in answered:
            return True
    return False
