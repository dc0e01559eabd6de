"""The views of an item's actions, drawn when the item is stored."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass

from reviewqueue.actions import ActionMapping, view_for
from reviewqueue.lib import jsontext
from reviewqueue.lib.jsontext import Json
from reviewqueue.models import Item
from reviewqueue.questions.model import Question

MAX_PARTS = 50  # Each view has a budget of work, so their number is limited too.


@dataclass(frozen=True)
class StoredView:
    """With its mapping, so that other values get the same view without a query."""

    mapping: ActionMapping
    html: str


def draw_views(question: Question, mappings: Sequence[ActionMapping] = ()) -> str:
    """For `ItemContent.views`. The question is masked."""
    found = (view_for(part.name, part.args, mappings) for part in question.parts[:MAX_PARTS])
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
