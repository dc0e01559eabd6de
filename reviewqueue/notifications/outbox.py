"""Notes what channels are to be told. A worker tells them later."""

from enum import StrEnum

from django.db import connection
from django.utils import timezone

from reviewqueue.models import Item


class Occasion(StrEnum):
    NEW = "new"
    ASSIGNED = "assigned"
    OVERDUE = "overdue"
    FAILED = "failed"


# One statement, since it runs for every item, and the ORM takes far longer to build it than the
# database does to find that an inbox has no channels.
_NOTE = """
    INSERT INTO reviewqueue_notice (channel_id, item_id, occasion, noted_at)
    SELECT id, %s, %s, %s FROM reviewqueue_channel
    WHERE inbox_id = %s AND removed_at IS NULL AND occasions LIKE %s
"""


def note(occasion: Occasion, item: Item) -> None:
    """In the transaction that makes the change, so that neither happens without the other."""
    now = connection.ops.adapt_datetimefield_value(timezone.now())
    with connection.cursor() as cursor:
        cursor.execute(_NOTE, [item.pk, occasion.value, now, item.inbox_id, f"%{occasion}%"])
