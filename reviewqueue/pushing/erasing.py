from reviewqueue.models import Item
from reviewqueue.pushing import rows


def erase(item: Item) -> None:
    """The digests stay. Without them the same push would be asked, and acted on, a second time."""
    rows.of_item(item).update(key="", posed="", waiting=False)
