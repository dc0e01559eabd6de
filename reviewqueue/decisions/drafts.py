"""An earlier answer, offered on an open item so that nobody types it twice.

A draft decides nothing. Whoever sends it makes a new decision, and approvals start again.
"""

from dataclasses import dataclass
from enum import StrEnum

from reviewqueue.core.access import WORKER
from reviewqueue.core.masks import masks_of
from reviewqueue.items.content import shown_question
from reviewqueue.items.repeats import asked_again_from
from reviewqueue.lib import jsontext
from reviewqueue.models import Decision, Item
from reviewqueue.questions.model import Answer
from reviewqueue.questions.stored import parse_answers

Outcome = Decision.Outcome

LOOK_BACK = 20


class Origin(StrEnum):
    FAILED = "failed"  # On this very item, which is open again.
    REWORDED = "reworded"  # The question changed before the answer could be sent.
    ASKED_AGAIN = "asked_again"


@dataclass(frozen=True)
class Draft:
    origin: Origin
    decision: Decision
    answers: list[Answer]  # With real values.


def draft_for(item: Item) -> Draft | None:
    if item.status != Item.Status.OPEN:
        return None
    same_task = Decision.objects.filter(
        item__thread=item.thread_id,
        item__position=item.position,
        item__inbox=item.inbox_id,
        item__erased_at=None,
        action=Decision.Action.ANSWER,
    )
    for decision in same_task.select_related("item").order_by("-pk")[:LOOK_BACK]:
        if origin := _origin(decision, item):
            # Only the latest answer to the question stands for what people last wanted.
            if not _is_wanted(decision, origin):
                return None
            return Draft(origin, decision, parse_answers(decision.content.read()["answers"]))
    return None


def _origin(decision: Decision, item: Item) -> Origin | None:
    """None for an answer to another question of the same task."""
    earlier = decision.item
    if earlier == item:
        return Origin.FAILED
    if earlier.dialect != item.dialect or not item.interrupt_id:
        return None
    if (earlier.checkpoint_id, earlier.interrupt_id) == (item.checkpoint_id, item.interrupt_id):
        return Origin.REWORDED if _has_the_same_parts(earlier, item) else None
    if earlier.checkpoint_id == asked_again_from(item):
        asked = (each.content.asked().payload for each in (earlier, item))
        return Origin.ASKED_AGAIN if jsontext.same(*asked) else None
    return None


def _has_the_same_parts(*items: Item) -> bool:
    """An answer is filled in by position, so each must still be the call that it was meant for."""
    before, now = (masks_of(each).real_question(shown_question(each)).parts for each in items)
    names = [part.name for part in now]
    return names == [part.name for part in before] and all(
        names.count(new.name) == 1 or jsontext.same(old.args, new.args)
        for old, new in zip(before, now, strict=True)
    )


def _is_wanted(decision: Decision, origin: Origin) -> bool:
    if decision.outcome != Outcome.NOT_SENT:
        failed_here = origin == Origin.FAILED and decision.outcome == Outcome.FAILED
        return failed_here or origin == Origin.ASKED_AGAIN
    events = decision.item.events.filter(kind__in=["decision.withdrawn", "delivery.not_sent"])
    taken_back = {each.facts()["decision"] for each in events.exclude(actor=WORKER.name)}
    return origin == Origin.REWORDED and decision.pk not in taken_back
