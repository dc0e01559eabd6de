"""When inboxes change, their threads go to whichever now owns them."""

from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from reviewqueue import lifecycle
from reviewqueue.access import Actor
from reviewqueue.delivery import outcomes
from reviewqueue.inboxes.moving import bring_items_along
from reviewqueue.models import Decision, Delivery, Inbox, Item, Sync, Thread
from reviewqueue.sync.owners import Owners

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
    leaving = [
        lifecycle.lock_thread(thread.pk)
        for thread in _unfinished(deployment).order_by("pk")
        if owners.owner(thread.graph, thread.assistant) != thread.inbox_id
    ]
    for thread in leaving:
        # Without its lease, a worker in mid-delivery cannot go on with the old inbox's key.
        thread.lease, thread.leased_until, thread.stamp = None, None, ""
        thread.revision += 1
        owner = owners.owner(thread.graph, thread.assistant)
        thread.inbox_id = owner or thread.inbox_id
        thread.save()
        if owner:
            bring_items_along(thread)
        else:
            for item in thread.items.filter(status__in=lifecycle.UNFINISHED):
                _abandon(actor, item)


def _abandon(actor: Actor, item: Item) -> None:
    for delivery in item.deliveries.exclude(due_at=None):
        in_doubt = delivery.sent_at and delivery.decision.action != Decision.Action.ASK_AGAIN
        unsent = delivery.state == Delivery.State.WAITING and not in_doubt
        state = Delivery.State.NOT_SENT if unsent else Delivery.State.UNKNOWN
        outcomes.settle(delivery, state, UNWATCHED, actor=actor)
    item.refresh_from_db()
    lifecycle.move(item, Item.Status.SUPERSEDED, UNWATCHED)


def _unfinished(deployment: str) -> QuerySet[Thread]:
    items = Item.objects.filter(thread=OuterRef("pk"), status__in=lifecycle.UNFINISHED)
    return Thread.objects.filter(Exists(items), deployment=deployment)
