"""What happens to every new item, whichever source it came from."""

from reviewqueue.models import Item
from reviewqueue.notifications import outbox
from reviewqueue.policies import oversight, waking
from reviewqueue.policies.applying import policies_of


def welcome(item: Item) -> None:
    """In the transaction that stores it."""
    is_open = item.status == Item.Status.OPEN
    outbox.note(outbox.Occasion.NEW if is_open else outbox.Occasion.FAILED, item)
    waking.hold_policies(item.inbox_id)
    if policies_of(item.inbox_id):
        oversight.review(item)
