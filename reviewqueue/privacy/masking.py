from reviewqueue.models import Inbox, Item
from reviewqueue.privacy.masks import Masks


def masks_of(item: Item) -> Masks:
    """Numbered as in the item's stored question. It uses item.inbox and item.content."""
    return Masks()


def masks_for(inbox: Inbox) -> Masks:
    """For text that belongs to no item."""
    return Masks()
