"""An item's story from the database, masked, as one person may see it."""

import json

from reviewqueue.audit.selection import TIMED
from reviewqueue.core.access import Actor
from reviewqueue.core.masks import cover_words, masks_for, masks_of
from reviewqueue.models import Item
from reviewqueue.proof.story.steps import Event, Step
from reviewqueue.proof.story.telling import tell
from reviewqueue.questions.stored import question_from_json


def story_of(actor: Actor, item: Item) -> list[Step]:
    masks = masks_of(item)
    events = [
        Event.read(each.body, cover_words(each.content.read(), masks) if each.content else {})
        for each in item.events.select_related("content").order_by("pk")
        if each.kind != TIMED or may_see_timing(actor, each.actor)
    ]
    # The masks may be newer than the event that quotes a policy's condition.
    cover = masks_for(item.inbox).cover_again
    for terms in (terms for each in events for terms in each.facts.get("why", ())):
        terms["says"] = cover(terms["says"])
    question = None if item.erased_at else question_from_json(json.loads(item.content.question))
    steps = tell(events, question, item.asked_at, is_over=item.status not in Item.UNFINISHED)
    # A question that goes away at its source is nobody's act, so it has no event.
    if item.status == Item.Status.SUPERSEDED and item.closed_at and not _ends_it(events, item):
        note = masks.show(item.note)
        told = "The question went away, so the item was closed."
        closed = Step(
            item.closed_at, "item.superseded", "(worker)", told, quotes=[note] * bool(note)
        )
        steps[1:] = sorted([*steps[1:], closed], key=lambda step: step.at)
    return steps


def may_see_timing(actor: Actor, of_whom: str) -> bool:
    return actor.reads_everything or actor.name == of_whom


def _ends_it(events: list[Event], item: Item) -> bool:
    """Whether one of them tells how the item closed."""
    endings = ("item.closed", "item.withdrawn", "delivery.not_sent", "delivery.delivered")
    return any(each.kind in endings and each.at >= (item.closed_at or each.at) for each in events)
