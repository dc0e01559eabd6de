from enum import StrEnum

from reviewqueue.models import Item


class Occasion(StrEnum):
    NEW = "new"
    ASSIGNED = "assigned"
    OVERDUE = "overdue"
    FAILED = "failed"


def note(occasion: Occasion, item: Item) -> None:
    """In the transaction that makes the change, so that neither happens without the other."""
