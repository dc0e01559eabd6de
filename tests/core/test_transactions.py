"""The order of locks, and the audit events that a write transaction keeps for its end."""

import re
from contextlib import suppress
from pathlib import Path

import pytest
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext

from reviewqueue import audit
from reviewqueue.core import locks
from reviewqueue.core.access import OPERATOR
from reviewqueue.core.leases import Lease
from reviewqueue.core.transactions import LockOrderError, write_transaction
from reviewqueue.items.status import set_status
from reviewqueue.models import AuditEvent, Inbox, Item, Sync, Thread
from tests.rig.cast import add_inbox

ROOT = Path(__file__).parents[2]


@pytest.fixture
def take(inbox, make_item):
    other = add_inbox("other", "https://other.invalid")
    first, second = make_item().thread_id, make_item().thread_id
    return {
        "configuration": locks.lock_configuration,
        "inbox": lambda: locks.lock_rows(Inbox.objects.filter(pk=inbox.pk)),
        "other inbox": lambda: locks.lock_rows(Inbox.objects.filter(pk=other.pk)),
        "sync lease": Lease.take(Sync.objects.all(), inbox.pk).confirm,
        "thread 1": lambda: locks.lock_thread(first),
        "thread 1's lease": Lease.take(Thread.objects.all(), first).renew,
        "thread 2": lambda: locks.lock_thread(second),
        "policies": lambda: locks.share_policies(inbox.pk),
        "other policies": lambda: locks.share_policies(other.pk),
    }


@pytest.mark.parametrize(
    ("held", "wanted"),
    [
        ("inbox", "configuration"),
        ("inbox", "other inbox"),
        ("thread 1", "inbox"),
        ("thread 1", "sync lease"),
        ("thread 2", "thread 1"),
        ("thread 2", "thread 1's lease"),
        ("policies", "thread 1"),
        ("policies", "other policies"),
    ],
)
def test_a_lock_that_is_out_of_rank_is_refused(take, held, wanted):
    with write_transaction():
        take[held]()
        with pytest.raises(LockOrderError, match="cannot be taken after"):
            take[wanted]()


def test_a_lock_that_is_held_can_be_asked_for_again_in_any_order(take):
    with write_transaction():
        for lock in [*take.values(), *reversed(take.values())]:
            lock()
        audit.record("item.closed", OPERATOR)

    assert AuditEvent.objects.latest("pk").kind == "item.closed"


def test_a_savepoint_that_rolls_back_gives_its_locks_back(take, make_item):
    item = make_item()
    with write_transaction():
        with suppress(ZeroDivisionError), write_transaction():
            locks.lock_thread(item.thread_id)
            raise ZeroDivisionError
        take["inbox"]()
        with pytest.raises(LockOrderError, match="needs the lock on thread"):
            set_status(item, Item.Status.SUPERSEDED)


def test_no_lock_or_event_is_taken_in_a_plain_transaction(db):
    for attempt in (locks.lock_configuration, lambda: audit.record("item.closed", OPERATOR)):
        with pytest.raises(transaction.TransactionManagementError), transaction.atomic():
            attempt()


def test_events_are_written_after_everything_else(make_item):
    item = make_item()
    with CaptureQueriesContext(connection) as queries, write_transaction():
        audit.record("item.closed", OPERATOR, item=item)
        locks.lock_thread(item.thread_id)
        set_status(item, Item.Status.SUPERSEDED)

    of_record = ["_audit" in each["sql"] for each in queries if "SAVEPOINT" not in each["sql"]]
    assert of_record == sorted(of_record)
    assert of_record.count(True) == 3


def test_the_events_of_a_savepoint_that_rolled_back_are_left_out(db):
    with write_transaction():
        audit.record("before", OPERATOR)
        with suppress(ZeroDivisionError), write_transaction():
            audit.record("raised", OPERATOR)
            raise ZeroDivisionError
        with write_transaction():
            audit.record("marked", OPERATOR)
            transaction.set_rollback(True)
        with write_transaction():
            audit.record("kept", OPERATOR)

    events = AuditEvent.objects.order_by("pk").values_list("sequence", "kind")
    assert list(events) == [(1, "before"), (2, "kept")]


def test_only_the_modules_that_rank_their_locks_take_any():
    sources = [*ROOT.glob("reviewqueue/**/*.py"), *ROOT.glob("inbox/**/*.py")]
    locking = re.compile("select_for_update|advisory_xact|FOR (NO KEY )?UPDATE")

    found = {str(each.relative_to(ROOT)) for each in sources if locking.search(each.read_text())}

    ranked = ("core/locks", "core/queries", "core/leases", "audit/chain", "audit/queries")
    assert found == {f"reviewqueue/{name}.py" for name in ranked}
