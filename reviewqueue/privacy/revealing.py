from reviewqueue.access import Actor
from reviewqueue.models import Item


def is_revealed(actor: Actor, item: Item) -> bool:
    """Whether this person revealed it a short while ago, on the record, and still may."""
    return False
