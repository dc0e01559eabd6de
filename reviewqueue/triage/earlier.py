"""What a thread asked before this item, and how this item differs from the last of those."""

from dataclasses import dataclass

from django.db.models import Q

from reviewqueue import reading
from reviewqueue.access import Actor, visible_inboxes
from reviewqueue.jsontext import JsonObject
from reviewqueue.models import Item
from reviewqueue.privacy.masking import masks_of
from reviewqueue.questions.model import Question

MOST_SHOWN = 5


@dataclass(frozen=True)
class Redraft:
    before: JsonObject
    after: JsonObject


def questions_before(actor: Actor, item: Item) -> list[Item]:
    """Newest first. Siblings that were asked beside it are not earlier."""
    beside = Q(checkpoint_id=item.checkpoint_id, status=Item.Status.OPEN)
    # A thread can have changed inboxes, and its closed items stay with the old one.
    visible = item.thread.items.filter(inbox__in=visible_inboxes(actor))
    earlier = visible.filter(pk__lt=item.pk).exclude(beside).order_by("-pk")
    return list(earlier.select_related("content", "inbox")[:MOST_SHOWN])


def redraft(item: Item, earlier: list[Item]) -> Redraft | None:
    """Both sides have this item's masks, so that a changed address shows as a change."""
    now = reading.shown(item)
    for other in earlier:
        before = reading.shown(other)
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
