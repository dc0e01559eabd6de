"""What a thread asked before this item, and how this item differs from the last of those."""

from dataclasses import dataclass

from reviewqueue.core.access import Actor, may_decide
from reviewqueue.core.masks import masks_of
from reviewqueue.items.content import shown_question
from reviewqueue.lib.jsontext import JsonObject
from reviewqueue.models import Item
from reviewqueue.questions.model import Question
from reviewqueue.queue import queries


@dataclass(frozen=True)
class Redraft:
    before: JsonObject
    after: JsonObject


def questions_before(actor: Actor, item: Item) -> list[Item]:
    """Newest first. Siblings that were asked beside it are not earlier."""
    # A thread can have changed inboxes, and its closed items stay with the old one.
    earlier = queries.earlier_items(item.thread_id, item.pk, item.checkpoint_id)
    return [
        each
        for each in earlier
        if each.inbox_id == item.inbox_id or actor.reads_everything or may_decide(actor, each.inbox)
    ]


def redraft(item: Item, earlier: list[Item]) -> Redraft | None:
    """Both sides have this item's masks, so that a changed address shows as a change."""
    now = shown_question(item)
    for other in earlier:
        before = shown_question(other)
        if item.inbox.masking:
            real = masks_of(other).real_question(before)
            before = masks_of(item).cover_question(real)
        same_parts = [part.name for part in before.parts] == [part.name for part in now.parts]
        if other.position == item.position and other.dialect == item.dialect and same_parts:
            return Redraft(_draft(before), _draft(now))
    return None


def _draft(question: Question) -> JsonObject:
    parts = question.parts
    if not any(part.args for part in parts):
        return (question.details or {}) | {"question": question.description or question.title}
    if len(parts) == 1:
        return parts[0].args
    return {f"{number}. {part.name}": part.args for number, part in enumerate(parts, 1)}
