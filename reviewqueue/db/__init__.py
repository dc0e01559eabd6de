"""The few places where SQLite and PostgreSQL differ."""

import threading
from datetime import datetime
from typing import Any, Self

import psycopg
from django.db import DEFAULT_DB_ALIAS, connection, connections, transaction
from django.db.backends.utils import CursorWrapper

WORK_CHANNEL = "review_inbox_work"
PREPARED_STATEMENTS = 500

# Set when this process, or another on the same PostgreSQL, has committed work for a worker.
work_arrived = threading.Event()


class _PreparingCursor(psycopg.Cursor[Any]):
    def execute(self, *arguments: Any, **options: Any) -> Self:
        # Only for this statement, or psycopg would keep Django's queries with their values.
        self.connection.prepare_threshold, self.connection.prepared_max = 0, PREPARED_STATEMENTS
        try:
            return super().execute(*arguments, **options)
        finally:
            self.connection.prepare_threshold = None


def is_postgresql() -> bool:
    return connections[DEFAULT_DB_ALIAS].vendor == "postgresql"


def prepared_cursor(database: Any) -> CursorWrapper:
    """For SQL that runs often. PostgreSQL would spend longer planning it than running it."""
    cursor: CursorWrapper = database.cursor()
    # Django's own cursors are never prepared, and only they can fill its log of queries.
    if database.vendor == "postgresql" and not database.queries_logged:
        cursor.cursor = _PreparingCursor(database.connection)
    return cursor


def execute_prepared(sql: str, *values: int | str | datetime | None) -> int:
    """For a frequent write that the ORM is slow to build. Gives its row count."""
    database = connections[DEFAULT_DB_ALIAS]
    adapt = database.ops.adapt_datetimefield_value
    with prepared_cursor(database) as cursor:
        cursor.execute(sql, [adapt(v) if isinstance(v, datetime) else v for v in values])
        return int(cursor.rowcount)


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
