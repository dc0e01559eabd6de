"""Django would open a connection for each request and each job.

A new one must read the schema, plan every query and fill its cache again, which doubles a page's
time. So the long-running commands keep a few, and their writers take turns.
"""

import atexit
import sqlite3
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from typing import Any
from weakref import WeakSet

from django.db import OperationalError
from django.db.backends.sqlite3 import base

from inbox.sqlite3.write_queue import WriteQueue

MOST_IDLE = 8
STATEMENTS = 500
WRITES = ("BEGIN", "INSERT", "UPDATE", "DELETE")

_idle: defaultdict[str, list[sqlite3.Connection]] = defaultdict(list)
_turns: dict[str, WriteQueue] = {}


class DatabaseWrapper(base.DatabaseWrapper):
    keeps_connections = False
    _turn: WriteQueue | None = None

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.execute_wrappers.append(self._in_turn)

    def _in_turn(self, execute: Callable[..., Any], sql: str, *rest: Any) -> Any:
        """A transaction keeps its turn until it ends, and a lone write until it has run."""
        if self._turn or not self.keeps_connections or not sql.startswith(WRITES):
            return execute(sql, *rest)
        turns = _turns.setdefault(self._file, WriteQueue())
        if not turns.take(self.settings_dict["OPTIONS"]["timeout"]):
            raise OperationalError("database is locked")
        self._turn = turns
        try:
            return execute(sql, *rest)
        finally:
            self._end_turn()

    def _end_turn(self) -> None:
        if self._turn and not (self.connection and self.connection.in_transaction):
            turns, self._turn = self._turn, None
            turns.end()

    def commit(self) -> None:
        try:
            super().commit()
        finally:
            self._end_turn()

    def rollback(self) -> None:
        try:
            super().rollback()
        finally:
            self._end_turn()

    def close(self) -> None:
        try:
            super().close()
        finally:
            if turns := self._turn:
                self._turn = None
                turns.end()

    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        try:
            return _idle[self._file].pop()
        except IndexError:
            return super().get_new_connection(conn_params | {"cached_statements": STATEMENTS})

    def _close(self) -> None:
        if (done := self.connection) is None:
            return
        is_sound = not (self.errors_occurred or done.in_transaction)
        if self.keeps_connections and is_sound and len(_idle[self._file]) < MOST_IDLE:
            # A result that was left half read would hold its snapshot for the next user.
            for cursor in list(self._cursors):
                with suppress(sqlite3.Error):
                    cursor.close()
            self._cursors.clear()
            _idle[self._file].append(done)
        else:
            done.close()

    def create_cursor(self, name: Any = None) -> Any:
        cursor = super().create_cursor(name)
        self._cursors.add(cursor)
        return cursor

    @cached_property
    def _cursors(self) -> WeakSet[sqlite3.Cursor]:
        return WeakSet()

    @property
    def _file(self) -> str:
        return str(self.settings_dict["NAME"])


def keep_connections() -> None:
    DatabaseWrapper.keeps_connections = True


@atexit.register
def _close_all() -> None:
    """The last to close folds the log into the database's file."""
    for connections in _idle.values():
        while connections:
            connections.pop().close()
