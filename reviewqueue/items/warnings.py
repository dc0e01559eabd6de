"""What a reviewer is told before deciding an item."""

import json

from reviewqueue.masking.masks import Masks
from reviewqueue.models import Item


def warnings_of(item: Item, masks: Masks) -> list[str]:
    """Masked. It uses item.content, and reads nothing."""
    return masks.cover(list(json.loads(item.content.warnings.real())))
