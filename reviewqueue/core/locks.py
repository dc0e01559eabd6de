"""Takes each lock, in the database and in the order that core/transactions.py holds."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from django.db import connection
from django.db.models import F, Model, QuerySet

from reviewqueue.core import queries
from reviewqueue.core.transactions import (
    CONFIGURATION,
    Lock,
    Rank,
    acquire,
    note_inserted,
    require,
)
from reviewqueue.db import is_postgresql
from reviewqueue.db.expressions import among, is_among
from reviewqueue.models import Thread

_due_check: ContextVar[Callable[[], None] | None] = ContextVar("due_check", default=None)


def lock_configuration() -> None:
    """One change to inboxes or users at a time."""
    if acquire(CONFIGURATION):
        _advisory("pg_advisory_xact_lock(hashtext('review_inbox_configuration'))")
    if check := _due_check.get():
        _due_check.set(None)
        check()


@contextmanager
def checked_under_lock(check: Callable[[], None]) -> Iterator[None]:
    """Calls `check` as soon as the code inside first holds the configuration lock.

    The caller cannot take that lock itself: a change goes on to bring open items up to date in
    transactions of their own, which must not be nested in one that holds it.
    """
    token = _due_check.set(check)
    try:
        yield
    finally:
        _due_check.reset(token)


def lock_rows(rows: QuerySet[Any]) -> list[int]:
    """In the order of their ids, which it gives."""
    ids = list(rows.order_by("pk").values_list("pk", flat=True))
    for pk in ids:
        acquire(row_lock(rows.model, pk))
    if ids and is_postgresql():
        # The filter again, since a row may have changed while this waited for it.
        found = rows.filter(is_among(F("pk"), ids)).select_for_update(no_key=True, of=["self"])
        return list(found.order_by("pk").values_list("pk", flat=True))
    return ids


def lock_free_rows(rows: QuerySet[Any]) -> QuerySet[Any]:
    """Those that nobody else holds. It never waits, so it has no rank. Only events may follow."""
    free = rows.select_for_update(skip_locked=True, no_key=True).values_list("pk", flat=True)
    keys = list(free)
    are_ids = all(isinstance(each, int) for each in keys)  # A heartbeat's key is a name.
    found: QuerySet[Any] = rows.model.objects.filter(pk__in=among(keys) if are_ids else keys)
    return found


def lock_thread(thread_id: int) -> Thread:
    """Hold this before reading an item in order to change it."""
    acquire(row_lock(Thread, thread_id))
    [thread] = queries.locked_thread(thread_id)
    return thread


def insert_thread(thread: Thread) -> Thread:
    """Saves a new thread, which this transaction then holds."""
    thread.save(force_insert=True)
    note_inserted(row_lock(Thread, thread.pk))
    return thread


def require_thread_lock(thread_id: int) -> None:
    require(row_lock(Thread, thread_id))


def share_policies(inbox_id: int) -> None:
    """Keeps a change to an inbox's policies waiting, and nothing else."""
    # Not their rows, since an inbox has none to lock while its first policy is being added.
    if acquire(Lock(Rank.POLICIES, inbox_id)):
        _advisory("pg_advisory_xact_lock_shared(hashtext('review_inbox_policies'), %s)", inbox_id)


def lock_policies(inbox_id: int) -> None:
    """To change them."""
    require(CONFIGURATION)
    acquire(Lock(Rank.POLICIES, inbox_id))
    _advisory("pg_advisory_xact_lock(hashtext('review_inbox_policies'), %s)", inbox_id)


def row_lock(model: type[Model], pk: int) -> Lock:
    return Lock(Rank.THREAD, pk) if model is Thread else Lock(Rank.ROW, pk, model.__name__.lower())


def _advisory(call: str, *parameters: int) -> None:
    if is_postgresql():
        with connection.cursor() as cursor:
            cursor.execute(f"SELECT {call}", parameters)
