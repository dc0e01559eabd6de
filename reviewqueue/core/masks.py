"""The masks for an item, an inbox or an event. None of these reads the database."""

import json
from dataclasses import replace
from typing import Any

from reviewqueue.lib.errors import Invalid
from reviewqueue.lib.jsontext import Json
from reviewqueue.masking.detection import KINDS, LOOKALIKE, MASK, Detector, Masking
from reviewqueue.masking.masks import Masks
from reviewqueue.masking.titles import without_cut_words
from reviewqueue.models import AuditEvent, Inbox, Item
from reviewqueue.questions.stored import question_from_json, question_to_json

# Where a decision lists other items, and the key that holds the title of each.
_TITLES = {"also_ends": "title", "repeats": "name"}


def masks_of(item: Item) -> Masks:
    """Numbered as in the item's stored question. It uses item.inbox and item.content."""
    content = item.content
    return Masks(Masking.parse(item.inbox.masking), content.masks.real(), content.payload.real())


def masks_for(inbox: Inbox) -> Masks:
    """For text that belongs to no item. They have no numbers, so none passes for an item's."""
    return Masks(Masking.parse(inbox.masking), numbered=False)


def holds_personal_data(text: str, inbox: Inbox) -> bool:
    """Of any kind, not only those that the inbox masks today. For text that is kept for ever."""
    detector = Detector(replace(Masking.parse(inbox.masking), kinds=KINDS))
    return any(found.kind != LOOKALIKE for found in detector.find(text))


def refuse_masks(value: Json, field: str | None = None) -> None:
    """For what goes to an agent but answers no item, so that no mask in it can be restored."""
    if mask := MASK.search(json.dumps(value, ensure_ascii=False)):
        message = f"{mask[0]} is a mask, and the agent would receive it as it is. Type the value."
        raise Invalid(message, field)


def hide_content(event: AuditEvent) -> dict[str, Any]:
    """It uses event.inbox and event.content."""
    words = event.content.read() if event.content else {}
    if not (words and event.inbox and event.inbox.masking):
        return words
    masks = Masks(Masking.parse(event.inbox.masking))
    masks.hide([words.get("payload"), words.get("response_schema")])
    return cover_words(words, masks)


def cover_words(words: dict[str, Any], masks: Masks) -> dict[str, Any]:
    """What a decision or an event keeps. The masks must have met its payload, if it has one."""
    if not masks.masking:
        return words
    return {key: _covered(key, value, masks) for key, value in words.items()}


def _covered(key: str, value: Any, masks: Masks) -> Any:
    if key == "question":
        return question_to_json(masks.cover_question(question_from_json(value)))
    if key == "answered":  # A rewind's digests of questions, against which a guess can be tried.
        return ["⟦digest⟧"] * len(value)
    if key in ("comment", "reason") and isinstance(value, str):
        return masks.cover_typed(value)
    if name := _TITLES.get(key):
        return [each | {name: masks.cover_again(without_cut_words(each[name]))} for each in value]
    return masks.cover(value)
