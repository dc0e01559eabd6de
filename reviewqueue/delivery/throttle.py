"""Delivery jobs take turns at their transactions, so that a busy worker gives way to the pages.

A transaction locks the head of the audit chain, which every decision needs. Dozens of threads that
share one interpreter would each hold it for longer, and would fill the queue for it.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from reviewqueue.core.transactions import write_transaction
from reviewqueue.db import release_connection

AT_ONCE = 2
LONGEST_WAIT_SECONDS = 2.0  # Then it goes ahead: those in front may be waiting for a locked row.
LONG_QUEUE = 4

_turns = threading.Semaphore(AT_ONCE)
_waiting: set[int] = set()


@contextmanager
def transaction_in_turn() -> Iterator[None]:
    has_turn = _turns.acquire(blocking=False) or _wait()
    try:
        with write_transaction():
            yield
    finally:
        if has_turn:
            _turns.release()


def is_backed_up() -> bool:
    """More jobs would only wait, while what they had read grew old."""
    return len(_waiting) >= LONG_QUEUE


def _wait() -> bool:
    release_connection()
    _waiting.add(threading.get_ident())
    try:
        return _turns.acquire(timeout=LONGEST_WAIT_SECONDS)
    finally:
        _waiting.discard(threading.get_ident())
