"""The items that a change of settings has yet to reach.

A change lists its items in its own transaction, so no crash can lose one. Its request then updates
a few, and workers the rest. A row is deleted under its thread's lock, once its work is done. Each
change adds rows of its own, so it never waits for a worker, and is not lost behind an earlier one.
"""

import logging
from collections.abc import Callable, Collection
from datetime import timedelta

from django.db import InterfaceError, OperationalError, connection
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from reviewqueue.core.access import Actor, Role
from reviewqueue.core.locks import require_thread_lock
from reviewqueue.core.transactions import write_transaction
from reviewqueue.db import execute_prepared
from reviewqueue.db.pacing import paced
from reviewqueue.items import queries
from reviewqueue.models import Change, Item, PendingItem

logger = logging.getLogger(__name__)

Kind = Change.Kind
Step = Callable[[int], None]  # It takes an item's id.

# A request does all of a small change. Of a large one it does the top of the queue.
SMALL, SECONDS_IN_A_REQUEST = 200, 3.0
FIRST_PAGE, SECONDS_FOR_FIRST_PAGE = 50, 0.5
IN_A_ROUND, SECONDS_IN_A_ROUND = 5000, 5.0
AFTER_A_FAULT = timedelta(minutes=1)

_ADD = (
    "INSERT INTO reviewqueue_pendingitem (change_id, item_id) SELECT %s, chosen.* FROM ({}) chosen"
)
_TAKE = "DELETE FROM reviewqueue_pendingitem WHERE id = %s"


@write_transaction()
def add(actor: Actor, inbox_id: int, kind: Change.Kind, items: QuerySet[Item]) -> None:
    if not items.exists():
        return
    change = Change.objects.create(
        inbox_id=inbox_id, kind=kind, actor=actor.name, via=actor.via, user_id=actor.user_id
    )
    # The ORM cannot insert from a query, and rows that pass through Python take ten times as long.
    chosen, parameters = items.order_by().values("pk").query.sql_with_params()
    with connection.cursor() as cursor:
        cursor.execute(_ADD.format(chosen), [change.pk, *parameters])
        change.total = cursor.rowcount
    change.save(update_fields=["total"])


def rows(*kinds: Change.Kind) -> QuerySet[PendingItem]:
    return PendingItem.objects.filter(change__kind__in=[each.value for each in kinds])


def awaits(kind: Change.Kind, item: str = "pk") -> Exists:
    """A condition for a query, given its column for the item."""
    return Exists(rows(kind).filter(item=OuterRef(item)))


def of(item_id: int, kinds: Collection[Change.Kind]) -> list[PendingItem]:
    """Oldest first, with their changes."""
    return [each for each in queries.pending(item_id) if each.change.kind in kinds]


def has(item_id: int, kind: Change.Kind) -> bool:
    return bool(of(item_id, [kind]))


def take(item: Item, pending: Collection[PendingItem]) -> bool:
    """In the transaction that finishes their work. False if another process has done it."""
    require_thread_lock(item.thread_id)
    return sum(execute_prepared(_TAKE, each.pk) for each in pending) > 0


def maker_of(change: Change) -> Actor:
    return Actor(change.actor, Role.ADMIN, change.via, change.user_id)


def begin(pending: QuerySet[PendingItem], step: Step) -> None:
    """The share of the work that the request does, after its commit."""
    if pending[SMALL:].exists():
        _work_on(pending, _next(pending, FIRST_PAGE)[:FIRST_PAGE], step, SECONDS_FOR_FIRST_PAGE)
    else:
        _work_on(pending, _next(pending, SMALL), step, SECONDS_IN_A_REQUEST)


def catch_up(pending: QuerySet[PendingItem], step: Step) -> None:
    """One round of a worker."""
    if Change.objects.exists():
        _work_on(pending, _next(due(pending), IN_A_ROUND), step, SECONDS_IN_A_ROUND)


def due(pending: QuerySet[PendingItem]) -> QuerySet[PendingItem]:
    """Without those that failed in the last minute."""
    now = timezone.now()
    return pending.exclude(failed_at__range=(now - AFTER_A_FAULT, now))


def attempt(pending: QuerySet[PendingItem], item_id: int, step: Step) -> None:
    """Logs a failure and goes on, so that one odd item does not hold up the rest."""
    try:
        step(item_id)
    except (OperationalError, InterfaceError):
        raise
    except Exception:
        logger.exception("A change could not be applied to item %s.", item_id)
        # Only these rows: an item that cannot be updated can still be closed.
        pending.filter(item=item_id).update(failed_at=timezone.now())


def _next(pending: QuerySet[PendingItem], most: int) -> list[int]:
    """Open items in the queue's order, then the newest."""
    ids, is_open = pending.values_list("item_id", flat=True), {"item__status": Item.Status.OPEN}
    first = ids.filter(**is_open).order_by("-item__priority", "item__asked_at", "item_id")
    others = ids.exclude(**is_open).order_by("-item_id")
    return list(dict.fromkeys([*first[:most], *others[:most]]))


def _work_on(
    pending: QuerySet[PendingItem], item_ids: list[int], step: Step, seconds: float
) -> None:
    for item_id in paced(item_ids, seconds):
        attempt(pending, item_id, step)
    finished = Change.objects.exclude(Exists(PendingItem.objects.filter(change=OuterRef("pk"))))
    if finished.exists():
        finished.delete()
