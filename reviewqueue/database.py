"""The few places where SQLite and PostgreSQL differ."""

import threading

from django.db import connection, transaction

WORK_CHANNEL = "review_inbox_work"

# Set when this process, or another on the same PostgreSQL, has committed work for a worker.
work_arrived = threading.Event()


def is_postgresql() -> bool:
    return connection.vendor == "postgresql"


def require_transaction() -> None:
    if not connection.in_atomic_block:
        raise transaction.TransactionManagementError("This must run inside a transaction.")


def announce_work() -> None:
    """Only saves the workers a wait: they also look on their own."""
    if is_postgresql():
        with connection.cursor() as cursor:
            cursor.execute(f"NOTIFY {WORK_CHANNEL}")
    transaction.on_commit(work_arrived.set)


def release_connection() -> None:
    """Call before waiting on the network, so that a slow deployment cannot drain the pool."""
    if is_postgresql() and not connection.in_atomic_block:
        connection.close()


def lock_configuration() -> None:
    """One change to inboxes or users at a time. SQLite has only one writer anyway."""
    require_transaction()
    if is_postgresql():
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_xact_lock(hashtext('review_inbox_configuration'))")
