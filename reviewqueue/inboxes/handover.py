"""When inboxes change, their threads go to whichever now owns them.

The change itself moves threads and items, in a few statements, and stops those that no inbox
covers. What must be done for each item goes through items/backlog.py.
"""

from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field

from django.db import OperationalError
from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.db.models.lookups import Exact
from django.utils import timezone

from reviewqueue.core.access import BEING_CLOSED, Actor
from reviewqueue.core.locks import lock_rows
from reviewqueue.core.transactions import after_commit, write_transaction
from reviewqueue.db.expressions import among, unindexed
from reviewqueue.delivery import outcomes
from reviewqueue.items import backlog
from reviewqueue.items.content import loaded
from reviewqueue.items.status import UNFINISHED, set_status
from reviewqueue.models import Change, Decision, Delivery, Inbox, Item, Sync, Thread
from reviewqueue.policies import enforce, updating
from reviewqueue.sync import hints
from reviewqueue.sync.owners import Owners

Kind = Change.Kind

NOT_COVERED = "No inbox covers this thread any more."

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
    lock_rows(Thread.objects.filter(pk__in=among(owners)))
    for owner in set(owners.values()):
        ids = among(pk for pk in owners if owners[pk] == owner)
        threads = Thread.objects.filter(pk__in=ids)
        # Without its lease, a worker in mid-delivery cannot go on with the old inbox's key.
        threads.update(lease=None, leased_until=None, stamp="", revision=F("revision") + 1)
        items = Item.objects.filter(thread__in=ids).alias(state=unindexed("status"))
        items = items.filter(~backlog.awaits(Kind.CLOSE), state__in=[s.value for s in UNFINISHED])
        if owner:
            threads.update(inbox=owner)
            updating.follow(actor, owner, Kind.MOVE, items.exclude(inbox=owner))
            items.exclude(inbox=owner).update(inbox=owner, changed_at=timezone.now())
        else:
            threads.update(blocked_by="", blocked_since=None, blocked_until=None)
            _stop(actor, items)


def _stop(actor: Actor, items: QuerySet[Item]) -> None:
    """From here on none of them is decided or sent, even if an inbox comes to cover it again."""
    still_open = Exact(unindexed("status"), Item.Status.OPEN.value)
    items.filter(still_open).update(note=BEING_CLOSED, changed_at=timezone.now())
    for inbox_id in set(items.values_list("inbox", flat=True)):
        backlog.add(actor, inbox_id, Kind.CLOSE, items.filter(inbox=inbox_id))
        after_commit(_begin_closing, inbox_id)


def _begin_closing(inbox_ids: list[int]) -> None:
    with suppress(OperationalError):  # The change is saved, and a worker will finish it.
        backlog.begin(backlog.rows(Kind.CLOSE).filter(change__inbox__in=inbox_ids), _close)


def catch_up() -> None:
    """A periodic task."""
    backlog.catch_up(backlog.rows(Kind.CLOSE), _close)


@write_transaction()
def _close(item_id: int) -> None:
    item = enforce.locked(item_id, loaded(item_id).thread_id)
    thread, pending = item.thread, backlog.of(item_id, [Kind.CLOSE])
    if backlog.take(item, pending) and item.status in UNFINISHED:
        _abandon(backlog.maker_of(pending[0].change), item)
        # An inbox that has covered it since took this item for its question, and made no new one.
        if owner := Owners.of(thread.deployment).owner(thread.graph, thread.assistant):
            Thread.objects.filter(pk=thread.pk).update(stamp="")
            hints.read_soon(owner, thread.key)


def _abandon(actor: Actor, item: Item) -> None:
    for delivery in Delivery.objects.filter(item=item, due_at__isnull=False):
        in_doubt = delivery.sent_at and delivery.decision.action != Decision.Action.ASK_AGAIN
        unsent = delivery.state == Delivery.State.WAITING and not in_doubt
        state = Delivery.State.NOT_SENT if unsent else Delivery.State.UNKNOWN
        outcomes.settle(delivery, state, NOT_COVERED, actor=actor)
        item.refresh_from_db()
    set_status(item, Item.Status.SUPERSEDED, NOT_COVERED)
