"""When inboxes change, their threads go to whichever now owns them."""

from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from reviewqueue.core.access import Actor
from reviewqueue.db import updates
from reviewqueue.db.queries import compiled_once
from reviewqueue.delivery import outcomes
from reviewqueue.items.status import UNFINISHED, lock_thread, set_status, unfinished_items
from reviewqueue.models import Decision, Delivery, Inbox, Item, Sync, Thread
from reviewqueue.sync.owners import Owners, bring_items_along

UNWATCHED = "No inbox covers this thread any more."


def follow_move(actor: Actor, inbox: Inbox, old_deployment: str) -> None:
    """A deployment that moved keeps its threads, so answers that were waiting still go out."""
    if old_deployment != inbox.deployment:
        known_there = Thread.objects.filter(deployment=inbox.deployment, key=OuterRef("key"))
        ours = Thread.objects.filter(inbox=inbox, deployment=old_deployment)
        ours.exclude(Exists(known_there)).update(deployment=inbox.deployment, stamp="", lease=None)
        reassign(actor, old_deployment)
    reassign(actor, inbox.deployment)


def reassign(actor: Actor, deployment: str) -> None:
    owners = Owners.of(deployment)
    # Each may now own threads that it used to pass over.
    Sync.objects.filter(inbox__deployment=deployment).update(
        due_at=timezone.now(), sweep_due_at=timezone.now(), lease=None, leased_until=None
    )
    for thread in _lock_leaving(deployment, owners):
        # Without its lease, a worker in mid-delivery cannot go on with the old inbox's key.
        thread.lease, thread.leased_until, thread.stamp = None, None, ""
        thread.revision += 1
        owner = owners.owner(thread.graph, thread.assistant)
        thread.inbox_id = owner or thread.inbox_id
        updates.save(thread, "lease", "leased_until", "stamp", "revision", "inbox_id")
        if owner:
            bring_items_along(thread)
        else:
            for item in unfinished_items((thread.pk,)):
                _abandon(actor, item)


def _abandon(actor: Actor, item: Item) -> None:
    for delivery in _unsettled(item.pk):
        in_doubt = delivery.sent_at and delivery.decision.action != Decision.Action.ASK_AGAIN
        unsent = delivery.state == Delivery.State.WAITING and not in_doubt
        state = Delivery.State.NOT_SENT if unsent else Delivery.State.UNKNOWN
        outcomes.settle(delivery, state, UNWATCHED, actor=actor)
        item.refresh_from_db()
    set_status(item, Item.Status.SUPERSEDED, UNWATCHED)


def _lock_leaving(deployment: str, owners: Owners) -> list[Thread]:
    """Those with an unfinished item. All at once, since no thread is locked after an event."""
    items = Item.objects.filter(thread=OuterRef("pk"), status__in=UNFINISHED)
    threads = Thread.objects.filter(Exists(items), deployment=deployment).order_by("pk")
    rows = threads.values_list("pk", "graph", "assistant", "inbox_id")
    return [
        lock_thread(pk)
        for pk, graph, assistant, inbox_id in rows
        if owners.owner(graph, assistant) != inbox_id
    ]


@compiled_once
def _unsettled(item_id: int) -> QuerySet[Delivery]:
    return Delivery.objects.filter(item=item_id, due_at__isnull=False)
