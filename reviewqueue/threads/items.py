"""The items of threads that are known only by the deployment's ids for them."""

from collections.abc import Collection

from django.db.models import QuerySet

from reviewqueue.database.queries import unindexed
from reviewqueue.models import Inbox, Item


def items_of(inbox: Inbox, keys: Collection[str], statuses: Collection[str] = ()) -> QuerySet[Item]:
    """Found through the threads: by its inbox or its status, an item is one among very many."""
    items = Item.objects.alias(whose=unindexed("inbox_id"), state=unindexed("status"))
    items = items.filter(thread__key__in=keys, whose=inbox.pk)
    return items.filter(state__in=statuses) if statuses else items
