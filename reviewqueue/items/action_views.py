"""The views of an item's actions, drawn when the item is stored."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from itertools import islice

from reviewqueue.actions import ActionMapping, views_for
from reviewqueue.actions.limits import MAX_PARTS
from reviewqueue.lib import jsontext
from reviewqueue.lib.jsontext import Json
from reviewqueue.masking.detection import MASK
from reviewqueue.masking.masks import Masks
from reviewqueue.models import Item
from reviewqueue.questions.model import Question


@dataclass(frozen=True)
class StoredView:
    """With its mapping, so that other values get the same view without a query."""

    mapping: ActionMapping
    html: str


def draw_views(question: Question, mappings: Sequence[ActionMapping] = ()) -> str:
    """For `ItemContent.views`. The question is masked."""
    found = islice(views_for(question.parts, mappings), MAX_PARTS)
    views: list[Json] = [
        asdict(StoredView(bound.mapping, bound.draw().html)) if bound else None for bound in found
    ]
    return jsontext.dump(views)


def stored_views(item: Item) -> dict[int, StoredView]:
    """By the index of the part."""
    return {
        index: StoredView(ActionMapping(**each["mapping"]), each["html"])
        for index, each in enumerate(json.loads(item.content.views))
        if each
    }


def look_alike_masks(masks: Masks) -> list[str]:
    """Those of addresses that are not plain ASCII."""
    return [it.mask for it in masks.meanings() if it.kind == "email" and not it.written.isascii()]


def used_in(args: object, masks: Sequence[str]) -> list[str]:
    """Those of these masks that the arguments hold."""
    used = set(MASK.findall(json.dumps(args, ensure_ascii=False))) if masks else ()
    return [mask for mask in masks if mask in used]


def has_notes(item: Item, question: Question, masks: Masks) -> bool:
    """Whether its page would point out a lookalike host, say. The question has these masks."""
    arguments = [part.args for part in question.parts]
    if used_in(arguments, look_alike_masks(masks)):
        return True
    views = views_for(question.parts, item.inbox.action_settings)
    return any(each and each.has_notes for each in views)
