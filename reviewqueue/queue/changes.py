"""Tells which inboxes look different from a moment ago, whichever process changed them.

One thread asks the database on behalf of all this process's open pages.
"""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

from django.db import DatabaseError, InterfaceError, connection
from django.utils import timezone

from reviewqueue.db import release_connection
from reviewqueue.queue import health, presence, queries

logger = logging.getLogger(__name__)

SECONDS = 0.1
SLOWEST_SECONDS = 2
REST = 20  # Times as long as looking took, so that a busy server looks less often.
# Changes commit out of order, so a window is compared, and not the newest time alone.
WINDOW = timedelta(seconds=10)

Facts = set[tuple[Any, ...]]
# An inbox's id, and an item's id if only a page with that item open would look different.
Change = tuple[int, int | None]
Listener = Callable[[set[Change]], None]

_listeners: set[Listener] = set()
_lock = threading.Lock()
_poller: threading.Thread | None = None
# Set when the server is stopping, which open streams would otherwise hold up.
closing = threading.Event()


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    """The listener is called from another thread."""
    global _poller
    with _lock:
        _listeners.add(listener)
        if _poller is None:
            _poller = threading.Thread(target=_poll, name="changes", daemon=True)
            _poller.start()
    try:
        yield
    finally:
        with _lock:
            _listeners.discard(listener)


def audience() -> int:
    return len(_listeners)


def take() -> tuple[Facts, Facts]:
    """Recent changes to items, and the present state of the rest. Each fact starts with a Change.

    A fact of the first set is news when it appears. One of the second is also news when it goes.
    """
    workers, now = bool(health.live_workers()), timezone.now()
    syncs = [(*row, synced_at is None, workers) for *row, synced_at in queries.syncs()]
    current = _of_inboxes([*syncs, *queries.live_deliveries(), *queries.unread_threads()])
    current |= _of_inboxes([*queries.running_out(now), *queries.unfinished_changes()])
    current.update(queries.presences(now - presence.LASTS))
    return _of_inboxes(queries.changed_items(now - WINDOW)), current


def _of_inboxes(rows: list[tuple[Any, ...]]) -> Facts:
    return {(inbox_id, None, *rest) for inbox_id, *rest in rows}


def _poll() -> None:
    global _poller
    before: tuple[Facts, Facts] = (set(), set())
    while True:
        with _lock:
            listeners = list(_listeners)
            if not listeners:
                _poller = None
                break
        started = time.monotonic()
        try:
            now = take()
            release_connection()
        except (DatabaseError, InterfaceError):
            connection.close()
            now = before
        except Exception:  # If this thread ended, pages would never hear of a change again.
            logger.exception("Changes could not be looked for.")
            now = before
        news = (now[0] - before[0]) | (now[1] ^ before[1])
        before = now
        changed = {(inbox_id, item_id) for inbox_id, item_id, *_ in news}
        if changed or closing.is_set():
            for listener in listeners:
                listener(changed)
        closing.wait(min(SLOWEST_SECONDS, REST * (time.monotonic() - started) - SECONDS))
        time.sleep(SECONDS)
    connection.close()
