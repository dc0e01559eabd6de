"""When inboxes change, their threads go to whichever now owns them."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field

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


@dataclass
class Handover:
    """The changes to inboxes in one transaction. Their threads follow once, after the last."""

    deployments: set[str] = field(default_factory=set)
    moved: dict[Inbox, str] = field(default_factory=dict)  # Each with its old deployment.
    removed: list[Inbox] = field(default_factory=list)

    def note(self, inbox: Inbox, old_deployment: str = "") -> None:
        self.deployments.add(inbox.deployment)
        if inbox.removed_at:
            self.removed.append(inbox)
        elif old_deployment not in ("", inbox.deployment):
            self.deployments.add(old_deployment)
            self.moved[inbox] = old_deployment

    def carry_out(self, actor: Actor) -> None:
        if self.moved:
            _follow_moves(actor, self.moved, self.deployments)
        elif self.deployments:
            reassign(actor, self.deployments)
        for inbox in self.removed:
            inbox.hints.all().delete()  # After the threads, whose holders write hints.


def _follow_moves(actor: Actor, moved: Mapping[Inbox, str], deployments: Collection[str]) -> None:
    """A deployment that moved keeps its threads, so answers that were waiting still go out."""
    _restart_syncs(deployments)
    affected = Thread.objects.filter(Q(inbox__in=moved) | _IS_WAITING, deployment__in=deployments)
    locked = set(lock_rows(affected))
    for inbox, old_deployment in moved.items():
        known_there = Thread.objects.filter(deployment=inbox.deployment, key=OuterRef("key"))
        ours = Thread.objects.filter(inbox=inbox, deployment=old_deployment)
        ours.exclude(Exists(known_there)).update(deployment=inbox.deployment, stamp="", lease=None)
    _hand_over(actor, {pk: owner for pk, owner in _leaving(deployments).items() if pk in locked})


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
