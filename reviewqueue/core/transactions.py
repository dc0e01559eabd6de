"""The one way to open a write transaction. It refuses a lock that is out of rank.

Transactions that all take their locks in one order cannot deadlock. SQLite has a single writer and
needs no order, but it is checked there too, so that any test finds a breach.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import IntEnum
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

from django.db import transaction


class Rank(IntEnum):
    """The order in which locks are taken."""

    CONFIGURATION = 1
    ROW = 2  # Of an inbox, of the lease on its sync or a channel, or of failed sign-ins.
    THREAD = 3  # Its row, which is also its lease. Several go in the order of their ids.
    POLICIES = 4  # Of one inbox.
    AUDIT_HEAD = 5


class Lock(NamedTuple):
    rank: Rank
    id: int = 0
    name: str = ""  # Tells apart locks of one rank that have the same id.

    def __str__(self) -> str:
        return f"{self.name or self.rank.name.lower()} {self.id or ''}".strip()


CONFIGURATION = Lock(Rank.CONFIGURATION)


class LockOrderError(RuntimeError):
    """A fault in the calling code, which could have deadlocked or raced on PostgreSQL."""


@dataclass
class _Transaction:
    # Each lock, with the highest that had been waited for by then.
    held: dict[Lock, Lock | None] = field(default_factory=dict)
    last_writes: list[tuple[Callable[[list[Any]], None], Any]] = field(default_factory=list)
    follow_ups: list[tuple[Callable[[list[Any]], None], Any]] = field(default_factory=list)

    @property
    def highest(self) -> Lock | None:
        return next(reversed(self.held.values()), None)


class _Local(threading.local):
    open: _Transaction | None = None


_local = _Local()


@contextmanager
def write_transaction() -> Iterator[None]:
    """Inside another it is a savepoint, whose rollback also undoes its locks and its events."""
    outer = _local.open
    current = outer or _Transaction()
    locks, writes, follow_ups = len(current.held), len(current.last_writes), len(current.follow_ups)
    with transaction.atomic():
        _local.open, kept = current, False
        try:
            yield
            kept = not transaction.get_rollback()
            if kept and outer is None:
                for write, pairs in groupby(current.last_writes, itemgetter(0)):
                    write([entry for _, entry in pairs])
        finally:
            _local.open = outer  # Before the commit, whose callbacks may open another.
            if not kept:
                del current.last_writes[writes:], current.follow_ups[follow_ups:]
                while len(current.held) > locks:
                    current.held.popitem()
    if outer is None:
        for work in dict.fromkeys(work for work, _ in current.follow_ups):
            work([entry for each, entry in current.follow_ups if each == work])


def in_write_transaction() -> bool:
    return _local.open is not None


def write_last(write: Callable[[list[Any]], None], entry: Any) -> None:
    """Just before the outermost transaction commits, `write` is given its entries all at once."""
    _current().last_writes.append((write, entry))


def after_commit(work: Callable[[list[Any]], None], entry: Any) -> bool:
    """Once the outermost transaction has committed, `work` is given its entries all at once.

    It opens transactions of its own. False if it has this entry already.
    """
    follow_ups = _current().follow_ups
    if is_new := (work, entry) not in follow_ups:
        follow_ups.append((work, entry))
    return is_new


def acquire(lock: Lock) -> bool:
    """Call before the statement that waits for the lock. False if it is held already."""
    current = _current()
    if lock in current.held:
        return False
    highest = current.highest
    if highest and not _may_follow(highest, lock, CONFIGURATION in current.held):
        raise LockOrderError(f"The lock on {lock} cannot be taken after the one on {highest}.")
    current.held[lock] = lock
    return True


def note_inserted(lock: Lock) -> None:
    """Nobody else can see a row that this transaction made, so its lock fits any order."""
    current = _current()
    current.held.setdefault(lock, current.highest)


def require(lock: Lock) -> None:
    if lock not in _current().held:
        raise LockOrderError(f"This needs the lock on {lock}.")


def _may_follow(highest: Lock, lock: Lock, configuring: bool) -> bool:
    if lock.rank != highest.rank:
        return lock.rank > highest.rank
    # One transaction at a time holds the configuration, so only it may hold several of a rank.
    return lock.id > highest.id if lock.rank == Rank.THREAD else configuring


def _current() -> _Transaction:
    if _local.open is None:
        raise transaction.TransactionManagementError("This must run inside write_transaction().")
    return _local.open
