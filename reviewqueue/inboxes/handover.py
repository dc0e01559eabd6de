"""When inboxes change, their threads go to whichever now owns them."""

from collections.abc import Collection, Iterable

from django.db.models import Exists, OuterRef, Q
from django.utils import timezone

from reviewqueue.core.access import Actor
from reviewqueue.core.locks import lock_rows, lock_thread
from reviewqueue.delivery import outcomes
from reviewqueue.items.queries import unfinished_items
from reviewqueue.items.status import UNFINISHED, set_status
from reviewqueue.models import Decision, Delivery, Inbox, Item, Sync, Thread
from reviewqueue.sync import blocked
from reviewqueue.sync.owners import Owners, bring_items_along

UNWATCHED = "No inbox covers this thread any more."

_HAS_ITEMS = Exists(Item.objects.filter(thread=OuterRef("pk"), status__in=UNFINISHED))
_IS_WAITING = Q(blocked_since__isnull=False) | _HAS_ITEMS


def reassign(actor: Actor, deployments: Collection[str]) -> None:
    """Once in a transaction, after every inbox is saved: no inbox can be locked after a thread."""
    _restart_syncs(deployments)
    _hand_over(actor, _leaving(deployments))


def follow_move(actor: Actor, inbox: Inbox, old_deployment: str) -> None:
    """A deployment that moved keeps its threads, so answers that were waiting still go out."""
    if old_deployment == inbox.deployment:
        return reassign(actor, [inbox.deployment])
    both = [old_deployment, inbox.deployment]
    _restart_syncs(both)
    locked = set(
        lock_rows(Thread.objects.filter(Q(inbox=inbox) | _IS_WAITING, deployment__in=both))
    )
    known_there = Thread.objects.filter(deployment=inbox.deployment, key=OuterRef("key"))
    ours = Thread.objects.filter(inbox=inbox, deployment=old_deployment)
    ours.exclude(Exists(known_there)).update(deployment=inbox.deployment, stamp="", lease=None)
    _hand_over(actor, {pk: owner for pk, owner in _leaving(both).items() if pk in locked})


def _restart_syncs(deployments: Iterable[str]) -> None:
    """Each may now own threads that it used to pass over."""
    syncs, now = Sync.objects.filter(inbox__deployment__in=deployments), timezone.now()
    lock_rows(syncs)
    syncs.update(due_at=now, sweep_due_at=now, lease=None, leased_until=None)


def _leaving(deployments: Collection[str]) -> dict[int, int | None]:
    """The new owner of each waiting thread that has another, or none."""
    found = {}
    for deployment in deployments:
        owners, waiting = Owners.of(deployment), Thread.objects.filter(_IS_WAITING)
        rows = waiting.filter(deployment=deployment).values_list(
            "pk", "graph", "assistant", "inbox_id"
        )
        for pk, graph, assistant, inbox_id in rows:
            if (owner := owners.owner(graph, assistant)) != inbox_id:
                found[pk] = owner
    return found


def _hand_over(actor: Actor, owners: dict[int, int | None]) -> None:
    # All are locked first, since moving an item takes its new inbox's policies.
    for thread in [lock_thread(pk) for pk in sorted(owners)]:
        # Without its lease, a worker in mid-delivery cannot go on with the old inbox's key.
        thread.lease, thread.leased_until, thread.stamp = None, None, ""
        thread.revision += 1
        thread.inbox_id = owners[thread.pk] or thread.inbox_id
        thread.save(update_fields=["lease", "leased_until", "stamp", "revision", "inbox"])
        if owners[thread.pk]:
            bring_items_along(thread, actor)
        else:
            blocked.store(thread, None)
            for item in unfinished_items((thread.pk,)):
                _abandon(actor, item)


def _abandon(actor: Actor, item: Item) -> None:
    for delivery in Delivery.objects.filter(item=item, due_at__isnull=False):
        in_doubt = delivery.sent_at and delivery.decision.action != Decision.Action.ASK_AGAIN
        unsent = delivery.state == Delivery.State.WAITING and not in_doubt
        state = Delivery.State.NOT_SENT if unsent else Delivery.State.UNKNOWN
        outcomes.settle(delivery, state, UNWATCHED, actor=actor)
        item.refresh_from_db()
    set_status(item, Item.Status.SUPERSEDED, UNWATCHED)
