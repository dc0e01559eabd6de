"""Makes a restored copy safe to run. It knows nothing of what the original did afterwards."""

import logging
from datetime import datetime

from django.apps import apps
from django.contrib.sessions.models import Session
from django.db import DatabaseError
from django.utils import timezone

from inbox.backup import tables
from reviewqueue import audit
from reviewqueue.core.access import OPERATOR
from reviewqueue.core.locks import lock_configuration, lock_thread
from reviewqueue.core.transactions import write_transaction
from reviewqueue.delivery import outcomes
from reviewqueue.items import backlog
from reviewqueue.models import (
    AuditEvent,
    Change,
    Clock,
    Delivery,
    Heartbeat,
    Item,
    Leased,
    Message,
    Notice,
    Oversight,
    SlackPost,
    StartedRun,
    Sync,
)
from reviewqueue.policies import updating
from reviewqueue.push import spending
from reviewqueue.sources.kinds import kinds_that

logger = logging.getLogger(__name__)

RESTORED = (
    "This was waiting to be sent when a backup was made, and that backup has been restored. "
    "It may have been sent or taken back since, so it will not go out by itself."
)
# New ids skip this many for each second since the backup, which is more than the original used.
ITEM_IDS_PER_SECOND = 100


def make_safe(made_at: datetime | None) -> int:
    """Gives the number of deliveries that now wait for a person."""
    held = _hold_answers(made_at)
    _leave_unverifiable_items_to_people()
    return held


@write_transaction()
def _hold_answers(made_at: datetime | None) -> int:
    now = timezone.now()
    lock_configuration()
    _skip_item_ids(made_at, now)
    _forget_the_running_original(now)
    waiting = list(Delivery.objects.filter(state=Delivery.State.WAITING).order_by("pk"))
    unspent = spending.unspent()
    threads = {delivery.thread_id for delivery in waiting} | {row.thread_id for row in unspent}
    for thread_id in sorted(threads):
        lock_thread(thread_id)
    audit.record(
        "backup.restored",
        OPERATOR,
        made_at=made_at.isoformat() if made_at else None,
        held=len(waiting),
    )
    spending.void(OPERATOR, unspent)
    for delivery in waiting:
        # A worker still looks for its run, and so settles those that the original did send.
        outcomes.settle(
            delivery, Delivery.State.UNKNOWN, RESTORED, look_again_at=now, actor=OPERATOR
        )
    return len(waiting)


def _skip_item_ids(made_at: datetime | None, now: datetime) -> None:
    """A link or a script that holds an id from the original must not reach another question."""
    last_event = AuditEvent.objects.order_by("sequence").values_list("at", flat=True).last()
    missed = max(0.0, (now - (made_at or last_event or now)).total_seconds())
    tables.set_last_id(Item, tables.last_id(Item) + int(missed * ITEM_IDS_PER_SECOND))


def _forget_the_running_original(now: datetime) -> None:
    Session.objects.all().delete()  # Some have been signed out of since.
    Heartbeat.objects.all().delete()
    for announcement in (Notice, Message):  # The original has sent them since.
        announcement.objects.all().delete()
    SlackPost.objects.all().delete()  # Or a click that the original has used would work again.
    # It may have started these, and they must not start twice.
    StartedRun.objects.filter(status__in=["waiting", "running"]).update(status="unknown")
    for model in apps.get_models():
        if issubclass(model, Leased):
            model._base_manager.exclude(lease=None).update(lease=None, leased_until=None)
    Sync.objects.update(due_at=now, sweep_due_at=now)


def _leave_unverifiable_items_to_people() -> None:
    """Only a deployment can say whether the original answered a question that is open here."""
    verifiable = kinds_that(lambda kind: kind.has_threads)
    items = Item.objects.filter(status=Item.Status.OPEN).exclude(inbox__kind__in=verifiable)
    # Finished now, or the worker would give these items new automatic answers afterwards.
    behind = backlog.rows(Change.Kind.POLICIES, Change.Kind.MOVE).filter(item__in=items)
    for item_id in sorted(set(behind.values_list("item_id", flat=True))):
        try:
            updating.update(item_id)
        except DatabaseError:
            raise
        except Exception:  # One odd item must not prevent the restore.
            logger.exception("A change could not be applied to item %s.", item_id)
    Clock.objects.filter(item__in=items).update(default_tried=True)
    Oversight.objects.filter(item__in=items, automatic=Oversight.Automatic.DUE).update(
        automatic=Oversight.Automatic.DONE
    )
