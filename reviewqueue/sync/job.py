"""One pass over an inbox: hinted threads, then recent changes, and now and then everything."""

import json
import logging
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from datetime import timedelta
from functools import partial

from django.db import OperationalError
from django.utils import timezone

from reviewqueue.core.leases import Lease
from reviewqueue.core.locks import lock_free_rows
from reviewqueue.core.transactions import write_transaction
from reviewqueue.db import announce_work, release_connection
from reviewqueue.lib import jsontext
from reviewqueue.models import Inbox, Sync
from reviewqueue.sources.backoff import backoff
from reviewqueue.sources.base import (
    Cause,
    Counting,
    Listed,
    Rejected,
    Source,
    SourceError,
    StageSource,
    TooLarge,
)
from reviewqueue.sources.graph_check import GraphChecking
from reviewqueue.sync import blocked, hints, queries
from reviewqueue.sync.reader import ThreadReader

logger = logging.getLogger(__name__)

WATCHED_POLL = timedelta(seconds=1)
UNWATCHED_POLL = timedelta(seconds=10)
WATCHED_FOR = timedelta(seconds=45)
# These two are for each page that a sweep takes, so that a large inbox costs no more a second.
WATCHED_SWEEP = timedelta(seconds=10)
UNWATCHED_SWEEP = timedelta(minutes=5)
CHECKS_PER_PAGE = 10  # This many direct looks at a thread count as one page.
POLL_PAGE = 20
SWEEP_PAGE = 500
BATCH = 20
LOOK_BACK = 1000

Listing = Callable[..., list[Listed]]  # It takes an offset and a limit.


def needs_watching(inbox: Inbox) -> bool:
    """Of one loaded with its sync. It spares `watch` its query."""
    watched_at = inbox.sync.watched_at
    is_recent = watched_at and timedelta() <= timezone.now() - watched_at < WATCHED_FOR / 3
    return inbox.source_kind.has_threads and not is_recent


def watch(inbox_ids: Sequence[int]) -> None:
    """Someone is looking at these inboxes, so poll them quickly for a while."""
    now = timezone.now()
    # Most calls find nothing to renew, and so write nothing.
    stale = queries.unwatched(tuple(inbox_ids), now - WATCHED_FOR / 3) if inbox_ids else []
    if not stale:
        return
    # A database that is full or locked can still be read.
    with suppress(OperationalError), write_transaction():
        syncs = lock_free_rows(Sync.objects.filter(pk__in=stale))
        asleep = syncs.filter(failures=0).exclude(watched_at__gt=now - WATCHED_FOR)
        asleep.update(due_at=now, sweep_due_at=now)
        syncs.update(watched_at=now)
        announce_work()


def _waiting_keys(inbox_id: int) -> list[str]:
    named = queries.blocked_rows(inbox_id, timezone.now())
    return [*queries.waiting_keys(inbox_id), *(row[0] for row in named)]


def record_failure(lease: Lease, inbox: Inbox, error: SourceError) -> None:
    now, sync = timezone.now(), inbox.sync
    if sync.failure != str(error):
        logger.warning("Inbox %s cannot be synced: %s", inbox.slug, type(error).__name__)
    lease.update(
        failure=str(error),
        failures=sync.failures + 1,
        failing_since=sync.failing_since or now,
        due_at=now + backoff(sync.failures + 1, error),
        # The deployment may come back with other threads than it had.
        sweep_due_at=now,
    )


class SyncJob:
    def __init__(self, inbox: Inbox, source: Source, lease: Lease) -> None:
        self.inbox, self.source, self.lease = inbox, source, lease
        self.sync = inbox.sync
        self.reader = ThreadReader(inbox, source, lease)
        self.newest: dict[str, str] = json.loads(self.sync.newest)
        self.polled_at = 0.0

    def run(self) -> None:
        started = timezone.now()
        # Another worker may have made a pass since this one saw it due, or been told to wait.
        if self.sync.due_at > started and (
            self.sync.failures or not queries.hints_due(self.inbox.pk, started)
        ):
            return
        if self.sync.synced_at is None and isinstance(self.source, Counting):
            release_connection()
            self.lease.update(backlog=self.source.count_paused())
        self._catch_up()
        pages = self._sweep() if self.sync.sweep_due_at <= started else 0
        if pages and not self.newest:
            self._require_graph()
        if self.sync.synced_at is None:
            self._look_back()
        watched = self._is_watched()
        wait = (WATCHED_SWEEP if watched else UNWATCHED_SWEEP) * pages
        self.lease.update(
            due_at=started + (WATCHED_POLL if watched else UNWATCHED_POLL),
            synced_at=timezone.now(),
            failure="",
            failures=0,
            failing_since=None,
            **({"sweep_due_at": timezone.now() + wait} if pages else {}),
        )

    def _require_graph(self) -> None:
        """A server lists no threads for a misspelt graph, just as for one that has not run yet."""
        release_connection()
        if isinstance(self.source, GraphChecking) and self.source.missing_graph():
            # Reviewers read this, so it does not list the deployment's other graphs.
            raise Rejected(
                f"The deployment has no graph or assistant “{self.inbox.graph}”. "
                "An admin can correct it on the inbox's page."
            )

    def _is_watched(self) -> bool:
        since = timezone.now() - WATCHED_FOR
        if self.sync.watched_at and self.sync.watched_at > since:
            return self.inbox.source_kind.has_threads
        # Someone may have begun to watch during the pass.
        return self.inbox.source_kind.has_threads and not queries.unwatched((self.inbox.pk,), since)

    def _catch_up(self) -> None:
        self._read_hinted()
        self._poll()
        self.polled_at = time.monotonic()

    def _read_hinted(self) -> None:
        batch = queries.hints_due(self.inbox.pk, timezone.now())
        self.reader.read(keys=[hint.thread_key for hint in batch])
        for hint in batch:
            # One that was renewed during the read stays.
            self.inbox.hints.filter(pk=hint.pk, due_at=hint.due_at).delete()

    def _poll(self) -> None:
        """Newest first, as far back as the last poll reached."""
        oldest_known = min((stamp.partition(" ")[2] for stamp in self.newest.values()), default="")
        top: dict[str, str] | None = None
        for rows in self._pages(self._threads(paused_only=False), POLL_PAGE):
            if top is None:
                top = {row.key: row.stamp for row in rows}
            news = [row for row in rows if self.newest.get(row.key) != row.stamp]
            self.reader.read(self.reader.changed(news))
            # The first poll looks no further: the sweep that follows finds the backlog.
            first = self.sync.synced_at is None and not self.newest
            if first or not news or rows[-1] not in news or rows[-1].updated_at < oldest_known:
                break
        if top is not None and top != self.newest:
            self.newest = top
            self.lease.update(newest=jsontext.dump(top))

    def _sweep(self) -> float:
        """Every waiting thread. This heals whatever polling missed. Gives its cost in pages."""
        self.reader.read(keys=queries.longest_unreadable(self.inbox.pk))
        seen: set[str] = set()
        pages = 0
        for listing in [self._threads(paused_only=True), *self._stage_listings()]:
            for rows in self._pages(listing, SWEEP_PAGE):
                pages += 1
                seen.update(row.key for row in rows)
                self._read_backlog(rows, read_by_then=len(seen))
        # A listing can skip a thread, so only a direct read closes an item.
        unlisted = [key for key in dict.fromkeys(_waiting_keys(self.inbox.pk)) if key not in seen]
        for start in range(0, len(unlisted), BATCH):
            self.reader.read(keys=unlisted[start : start + BATCH], only_changed=True)
            self._catch_up_if_due()
        self.reader.note_blocked()
        return pages + (len(unlisted) + self._retry_blocked()) / CHECKS_PER_PAGE

    def _retry_blocked(self) -> int:
        """A redeploy changes no thread, so one of each cause is read to see if that has passed.

        Gives the number read.
        """
        count = 0
        for cause in set(Cause) - {Cause.STATE_WRITE} if self.sync.blocked else ():
            same = blocked.named(self.inbox.pk).filter(blocked_by=cause)
            keys, size = list(same.order_by("?").values_list("key", flat=True)), 1
            while batch := keys[:size]:
                self.reader.read(keys=batch)
                count += len(batch)
                if same.filter(key__in=batch).count() == len(batch):
                    break
                keys, size = keys[size:], BATCH
                self._catch_up_if_due()
        return count

    def _look_back(self) -> None:
        """A jammed or cancelled thread is not listed as paused, so only its change reveals it.

        Each idle thread costs a request, so a new inbox looks only among the most recent.
        """
        count = 0
        for rows in self._pages(self._threads(paused_only=False), SWEEP_PAGE):
            self._read_backlog([row for row in rows if self.newest.get(row.key) != row.stamp])
            count += len(rows)
            if count >= LOOK_BACK:
                return

    def _read_backlog(self, rows: Sequence[Listed], read_by_then: int = 0) -> None:
        put_off = hints.put_off_among(self.inbox.pk, [row.key for row in rows])
        changed = self.reader.changed([row for row in rows if row.key not in put_off])
        for start in range(0, len(changed), BATCH):
            self.reader.read(changed[start : start + BATCH])
            if read_by_then and self.sync.synced_at is None:
                self.lease.update(backlog_read=read_by_then - len(changed[start + BATCH :]))
            self._catch_up_if_due()

    def _catch_up_if_due(self) -> None:
        if time.monotonic() - self.polled_at > WATCHED_POLL.total_seconds():
            self._catch_up()

    def _threads(self, *, paused_only: bool) -> Listing:
        return partial(self.source.threads, paused_only=paused_only)

    def _stage_listings(self) -> list[Listing]:
        source = self.source
        if not isinstance(source, StageSource):
            return []
        release_connection()
        return [partial(source.threads_at, stage) for stage in source.listable_stages()]

    def _pages(self, listing: Listing, size: int) -> Iterator[list[Listed]]:
        offset, previous = 0, None
        while True:
            release_connection()
            try:
                rows = listing(offset=offset, limit=size)
            except TooLarge:
                if size <= 2:
                    raise
                size = max(2, size // 5)
                continue
            if rows == previous:
                return  # A server that ignores the offset would keep us here for ever.
            yield rows
            if len(rows) < size:
                return
            # Pages overlap, because a thread that leaves the set shifts the rest up.
            offset, previous = offset + size - max(1, size // 10), rows
