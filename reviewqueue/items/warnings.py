"""What a reviewer is told before deciding an item."""

import json

from reviewqueue.lib import jsontext
from reviewqueue.masking.masks import Masks
from reviewqueue.models import Item
from reviewqueue.proof.story.sentences import repeat_warning
from reviewqueue.sources.base import PendingInterrupt
from reviewqueue.sources.langgraph.warnings import MOSTLY_HARMLESS


def warnings_of(item: Item, masks: Masks) -> list[str]:
    """Masked. It uses item.content, and reads nothing."""
    stored: list[str] = masks.cover(list(json.loads(item.content.warnings.real())))
    return [repeat_warning(item.repeat_of), *stored] if item.repeat_of else stored


def open_tool_calls(item: Item, masks: Masks) -> list[str]:
    """Masked. Ending its thread leaves these with no result."""
    return masks.cover(list(json.loads(item.content.open_tool_calls.real())))


def need_a_person(item: Item) -> bool:
    """Whether it has a warning that somebody must read before any answer is given."""
    return not MOSTLY_HARMLESS.issuperset(json.loads(item.content.warnings.real()))


def content_fields(pending: PendingInterrupt) -> dict[str, str]:
    """The fields of ItemContent that can change while the question stays the same."""
    return {
        "warnings": jsontext.dump(list(pending.warnings)),
        "open_tool_calls": jsontext.dump(list(pending.open_tool_calls)),
    }
