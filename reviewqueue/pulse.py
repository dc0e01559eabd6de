"""Tells which inboxes look different from a moment ago, whichever process changed them.

One thread asks the database on behalf of all this process's open pages.
"""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.db import DatabaseError, InterfaceError, connection
from django.utils import timezone

from reviewqueue import health
from reviewqueue.database import release_connection
from reviewqueue.models import Delivery, Hint, Item, Sync
from reviewqueue.triage import presence

SECONDS = 0.2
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
            _beating = threading.Thread(target=_beat, name="pulse", daemon=True)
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
    recent = Item.objects.filter(changed_at__gt=timezone.now() - WINDOW)
    happened: Facts = set(recent.values_list("inbox_id", "pk", "changed_at", "version"))
    live = Delivery.objects.filter(due_at__isnull=False)
    syncs = Sync.objects.values_list("inbox_id", "inbox__paused", "failure", "synced_at")
    workers = bool(health.live_workers())
    standing: Facts = {(*row, synced_at is None, workers) for *row, synced_at in syncs}
    standing.update(live.values_list("item__inbox_id", "pk", "state", "cause"))
    standing.update(Hint.objects.exclude(failure="").values_list("inbox_id", "thread_key"))
    standing.update(presence.current().values_list("item__inbox_id", "item_id", "user_id"))
    return happened, standing


def _beat() -> None:
    global _beating
    before: tuple[Facts, Facts] = (set(), set())
    while True:
        with _lock:
            listeners = list(_listeners)
            if not listeners:
                _beating = None
                break
        try:
            now = take()
            release_connection()
        except (DatabaseError, InterfaceError):
            connection.close()
            now = before
        news = (now[0] - before[0]) | (now[1] ^ before[1])
        before = now
        changed = {fact[0] for fact in news if isinstance(fact[0], int)}
        if changed or closing.is_set():
            for listener in listeners:
                listener(changed)
        time.sleep(SECONDS)
    connection.close()
