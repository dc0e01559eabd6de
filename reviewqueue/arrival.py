"""What happens to every new item, whichever source it came from."""

from reviewqueue.models import Item, Policy
from reviewqueue.notifications import outbox
from reviewqueue.policies import oversight


def welcome(item: Item) -> None:
    """In the transaction that stores it."""
    is_open = item.status == Item.Status.OPEN
    outbox.note(outbox.Occasion.NEW if is_open else outbox.Occasion.FAILED, item)
    if Policy.objects.filter(inbox_id=item.inbox_id).exists():
        oversight.review(item)
