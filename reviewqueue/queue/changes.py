"""Tells which inboxes look different from a moment ago, whichever process changed them.

One thread asks the database on behalf of all this process's open pages.
"""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import Any

from django.db import DatabaseError, InterfaceError, connection
from django.db.models import QuerySet
from django.utils import timezone

from reviewqueue.db import release_connection
from reviewqueue.db.queries import compiled_once
from reviewqueue.models import Delivery, Hint, Item, Presence, Sync
from reviewqueue.queue import health, presence

logger = logging.getLogger(__name__)

SECONDS = 0.1
SLOWEST_SECONDS = 2
REST = 20  # Times as long as looking took, so that a busy server looks less often.
# Changes commit out of order, so a window is compared, and not the newest time alone.
WINDOW = timedelta(seconds=10)

Facts = set[tuple[object, ...]]
Listener = Callable[[set[int]], None]

_listeners: set[Listener] = set()
_lock = threading.Lock()
_beating: threading.Thread | None = None
# Set when the server is stopping, which open streams would otherwise hold up.
closing = threading.Event()


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    """The listener is called from another thread, with the ids of the inboxes that changed."""
    global _beating
    with _lock:
        _listeners.add(listener)
        if _beating is None:
            _beating = threading.Thread(target=_beat, name="changes", daemon=True)
            _beating.start()
    try:
        yield
    finally:
        with _lock:
            _listeners.discard(listener)


def audience() -> int:
    return len(_listeners)


def take() -> tuple[Facts, Facts]:
    """What has lately happened, and what is so now. Each fact starts with its inbox's id."""
    workers, now = bool(health.live_workers()), timezone.now()
    standing: Facts = {(*row, synced_at is None, workers) for *row, synced_at in _syncs()}
    standing.update(_live_deliveries(), _unread_threads(), _presences(now - presence.LASTS))
    return set(_changed_items(now - WINDOW)), standing


@compiled_once
def _changed_items(since: datetime) -> QuerySet[Item, Any]:
    return Item.objects.filter(changed_at__gt=since).values_list("inbox_id", "pk", "changed_at")


@compiled_once
def _syncs() -> QuerySet[Sync, Any]:
    return Sync.objects.values_list("inbox_id", "inbox__paused", "failure", "synced_at")


@compiled_once
def _live_deliveries() -> QuerySet[Delivery, Any]:
    live = Delivery.objects.filter(due_at__isnull=False)
    return live.values_list("item__inbox_id", "pk", "state", "cause")


@compiled_once
def _unread_threads() -> QuerySet[Hint, Any]:
    return Hint.objects.exclude(failure="").values_list("inbox_id", "thread_key")


@compiled_once
def _presences(since: datetime) -> QuerySet[Presence, Any]:
    return Presence.objects.filter(seen_at__gt=since).values_list("item__inbox_id", "item", "user")


def _beat() -> None:
    global _beating
    before: tuple[Facts, Facts] = (set(), set())
    while True:
        with _lock:
            listeners = list(_listeners)
            if not listeners:
                _beating = None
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
        changed = {fact[0] for fact in news if isinstance(fact[0], int)}
        if changed or closing.is_set():
            for listener in listeners:
                listener(changed)
        closing.wait(min(SLOWEST_SECONDS, REST * (time.monotonic() - started) - SECONDS))
        time.sleep(SECONDS)
    connection.close()
