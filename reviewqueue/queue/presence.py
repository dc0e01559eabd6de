"""Who else has an item on their screen."""

from contextlib import suppress
from datetime import timedelta

from django.db import DatabaseError
from django.utils import timezone

from reviewqueue.core.access import Actor
from reviewqueue.core.transactions import write_transaction
from reviewqueue.models import Item, Presence
from reviewqueue.queue import queries

# A visible page reports in every 15 seconds.
LASTS = timedelta(seconds=35)
RENEWED_AFTER = timedelta(seconds=10)


def look_at(actor: Actor, item: Item | None, *, only: bool) -> None:
    """`only` when they have just come here from whatever they were looking at."""
    now = timezone.now()
    user_id = actor.user_id or 0
    known = dict(Presence.objects.filter(user=user_id).values_list("item_id", "seen_at"))
    here = item.pk if item and item.status == Item.Status.OPEN else None
    left = [pk for pk, seen in known.items() if pk != here and (only or now - seen > LASTS)]
    renew = here is not None and (here not in known or now - known[here] > RENEWED_AFTER)
    if not (left or renew):
        return
    # A database that is full can still be read.
    with suppress(DatabaseError), write_transaction():
        # Moving the row costs one statement, where deleting and adding would cost two.
        if renew and here not in known and left:
            Presence.objects.filter(user_id=user_id, item_id=left.pop()).update(
                item_id=here, seen_at=now
            )
        elif renew:
            Presence.objects.bulk_create(
                [Presence(item_id=here, user_id=user_id, seen_at=now)],
                update_conflicts=True,
                unique_fields=["item", "user"],
                update_fields=["seen_at"],
            )
        if left:
            Presence.objects.filter(user_id=user_id, item_id__in=left).delete()


def others_at(actor: Actor, item: Item) -> list[str]:
    return sorted(set(queries.names_at(item.pk, timezone.now() - LASTS)) - {actor.name})
