"""What happens to every new item, whichever source it came from."""

from reviewqueue.models import Item
from reviewqueue.notifications import outbox


def welcome(item: Item) -> None:
    """In the transaction that stores it."""
    outbox.note(
        outbox.Occasion.NEW if item.status == Item.Status.OPEN else outbox.Occasion.FAILED, item
    )
