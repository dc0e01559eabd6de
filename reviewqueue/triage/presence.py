"""Who else has an item on their screen."""

from datetime import timedelta

from django.db import DatabaseError, transaction
from django.db.models import QuerySet
from django.utils import timezone

from reviewqueue.access import Actor
from reviewqueue.models import Item, Presence

# A visible page reports in every 15 seconds.
LASTS = timedelta(seconds=35)
RENEWED_AFTER = timedelta(seconds=10)


def current() -> QuerySet[Presence]:
    return Presence.objects.filter(seen_at__gt=timezone.now() - LASTS)


def look_at(actor: Actor, item: Item | None, *, only: bool) -> None:
    """`only` when they have just come here from whatever they were looking at."""
    now = timezone.now()
    theirs = Presence.objects.filter(user_id=actor.user_id or 0)
    known = dict(theirs.values_list("item_id", "seen_at"))
    here = item.pk if item and item.status == Item.Status.OPEN else None
    left = [pk for pk in known if pk != here] if only else []
    renew = here is not None and (here not in known or now - known[here] > RENEWED_AFTER)
    if not (left or renew):
        return
    try:
        with transaction.atomic():
            theirs.filter(item_id__in=left).delete()
            if here is not None and renew:
                Presence.objects.bulk_create(
                    [Presence(item_id=here, user_id=actor.user_id or 0, seen_at=now)],
                    update_conflicts=True,
                    unique_fields=["item", "user"],
                    update_fields=["seen_at"],
                )
    except DatabaseError:
        return  # A database that is full can still be read.


def others_at(actor: Actor, item: Item) -> list[str]:
    others = current().filter(item=item).exclude(user_id=actor.user_id or 0)
    return sorted(others.values_list("user__username", flat=True))
