"""Reads threads from a deployment, several at once, and mirrors each."""

import logging
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, nullcontext
from dataclasses import dataclass
from datetime import timedelta
from functools import partial

from django.db import IntegrityError, InterfaceError, OperationalError
from django.utils.functional import cached_property

from reviewqueue.core.admission import LARGE_BYTES
from reviewqueue.core.leases import Lease
from reviewqueue.core.locks import insert_thread, lock_thread
from reviewqueue.core.transactions import write_transaction
from reviewqueue.db import release_connection
from reviewqueue.items.content import QuestionParser
from reviewqueue.items.queries import unfinished_items
from reviewqueue.items.status import touch_thread
from reviewqueue.lib import jsontext
from reviewqueue.models import Inbox, Thread
from reviewqueue.sources.base import Listed, Rejected, Snapshot, Source, SourceError, Unavailable
from reviewqueue.sync import blocked, hints, mirror
from reviewqueue.sync.owners import Owners, bring_items_along
from reviewqueue.sync.queries import being_delivered

logger = logging.getLogger(__name__)

AT_ONCE = 4
GROUP_SECONDS = 0.05  # New threads that are made ready within this share one commit.
PAUSED = "interrupted"
SOON = timedelta(seconds=0.3)
AFTER_FAILURE = timedelta(seconds=15)

UNEXPECTED = "Reading it met an unexpected error. The worker's log has the details."


@dataclass
class _Job:
    key: str
    listed: Listed | None  # None when no listing has just shown it.
    known: Thread | None
    back_to: set[str]  # The generations of its unfinished items.
    only_changed: bool
    being_delivered: bool = False
    snapshot: Snapshot | None = None
    prepared: mirror.Preparation | None = None
    skipped: bool = False
    error: SourceError | None = None

    @property
    def was_waiting(self) -> bool:
        return bool(self.back_to or (self.known and self.known.blocked_by))


def _is_worth_a_row(listed: Listed, snapshot: Snapshot) -> bool:
    """One that every sweep lists is kept though it asks nothing, or each would read it again."""
    return (
        bool(snapshot.pending or snapshot.blocked) or snapshot.at_stage or listed.status == PAUSED
    )


def _a_few_at_a_time(
    fetch: Callable[[_Job], _Job], jobs: Iterable[_Job], most: Callable[[], int]
) -> Generator[_Job]:
    """In order. It keeps only a little ahead of its caller, so that few states are in memory."""
    pool, ahead = ThreadPoolExecutor(AT_ONCE, "read"), deque[Future[_Job]]()
    try:
        for job in jobs:
            ahead.append(pool.submit(fetch, job))
            while len(ahead) >= most():
                yield ahead.popleft().result()
        while ahead:
            yield ahead.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def _in_groups(jobs: Iterable[_Job], seconds: float) -> Iterator[list[_Job]]:
    group, ends = list[_Job](), time.monotonic() + seconds
    for job in jobs:
        group.append(job)
        if time.monotonic() >= ends:
            yield group
            group, ends = [], time.monotonic() + seconds
    yield group


class ThreadReader:
    def __init__(self, inbox: Inbox, source: Source, lease: Lease) -> None:
        self.inbox, self.source, self.lease = inbox, source, lease
        self._ahead = 2  # It doubles with each small thread, and a large one takes it back to 1.

    @cached_property
    def owners(self) -> Owners:
        return Owners.of(self.inbox.deployment)

    def changed(self, rows: Sequence[Listed]) -> list[Listed]:
        """Those of this inbox that differ from when they were last read."""
        if not rows:
            return []
        known = self._threads(row.key for row in rows)
        return [
            row
            for row in rows
            if self._is_ours(row, known.get(row.key), self.owners)
            and (row.key not in known or known[row.key].stamp != row.stamp)
        ]

    def read(
        self, rows: Sequence[Listed] = (), keys: Sequence[str] = (), *, only_changed: bool = False
    ) -> None:
        listed: dict[str, Listed | None] = dict.fromkeys(keys) | {row.key: row for row in rows}
        if not listed:
            return
        known = self._threads(listed)
        jobs = {
            key: _Job(key, row, known.get(key), set(), only_changed) for key, row in listed.items()
        }
        by_id = {thread.pk: jobs[key] for key, thread in known.items()}
        if by_id:
            for item in unfinished_items(tuple(by_id)):
                by_id[item.thread_id].back_to.add(item.seen_after_run)
            for thread_id in being_delivered(tuple(by_id)):
                by_id[thread_id].being_delivered = True
        may_be_put_off = hints.any_put_off(self.inbox.pk)
        fetch = partial(self._fetch, owners=self.owners)
        parser = QuestionParser.of(self.inbox.pk)
        # Only where no thread has to be locked, since none can be after an inbox's policies.
        share_commits = len(jobs) > 1 and not known
        any_blocked = bool(self.inbox.sync.blocked) or any(t.blocked_by for t in known.values())
        release_connection()
        with closing(_a_few_at_a_time(fetch, jobs.values(), lambda: self._ahead)) as fetched:
            prepared = (self._prepare(job, parser) for job in fetched)
            for group in _in_groups(prepared, GROUP_SECONDS if share_commits else 0):
                with write_transaction() if len(group) > 1 else nullcontext():
                    for job in group:
                        self._store(job, may_be_put_off)
                        any_blocked |= bool(job.snapshot and job.snapshot.blocked)
                        job.snapshot = job.prepared = None
                release_connection()
        if any_blocked:
            self.note_blocked()
        refusals = [job.error for job in jobs.values() if isinstance(job.error, Unavailable)]
        for refusal in refusals:
            if refusal.retry_after:
                raise refusal
        if refusals:
            # This raises in turn if the whole deployment is away, and not just those threads.
            self.source.threads(paused_only=True, offset=0, limit=1)

    def note_blocked(self) -> None:
        """Tells pages that the blocked threads have changed."""
        if (digest := blocked.digest(self.inbox.pk)) != self.inbox.sync.blocked:
            self.lease.update(blocked=digest)
            self.inbox.sync.blocked = digest

    def _fetch(self, job: _Job, owners: Owners) -> _Job:
        if job.being_delivered:
            return job
        try:
            job.listed = job.listed or self._look_up(job)
            job.skipped = not self._needs_reading(job, owners)
            if not job.skipped:
                job.snapshot = self.source.read(job.key, job.back_to)
        except SourceError as error:
            job.error = error
        except Exception:
            logger.exception("Inbox %s could not read a thread.", self.inbox.slug)
            job.error = SourceError(UNEXPECTED)
        return job

    def _look_up(self, job: _Job) -> Listed | None:
        """The key may be a webhook's, and so anything at all."""
        try:
            listed = self.source.thread(job.key)
        except Rejected:
            if job.known:
                raise
            return None
        # A server takes several spellings of an id, and each would become a thread of its own.
        return listed if listed and listed.key == job.key else None

    def _needs_reading(self, job: _Job, owners: Owners) -> bool:
        if job.listed is None:
            return job.was_waiting
        if job.only_changed and job.known and job.known.stamp == job.listed.stamp:
            return False
        if not self._is_ours(job.listed, job.known, owners):
            return False
        return job.was_waiting or self.source.may_be_asking(job.listed)

    def _prepare(self, job: _Job, parser: QuestionParser) -> _Job:
        try:
            job.prepared = mirror.prepare(job.known, job.snapshot, parser)
            is_large = job.prepared and job.prepared.size > LARGE_BYTES
            self._ahead = 1 if is_large else min(2 * self._ahead, 2 * AT_ONCE)
        except (OperationalError, InterfaceError):
            raise
        except Exception:
            logger.exception("Inbox %s could not read a thread's questions.", self.inbox.slug)
            job.error = SourceError(UNEXPECTED)
        return job

    def _store(self, job: _Job, may_be_put_off: bool) -> None:
        if job.skipped and not may_be_put_off:
            return
        if job.error:
            failure = jsontext.storable(str(job.error), 2000)
            with write_transaction():
                self.lease.confirm()  # Before the hint, in the order of removing an inbox.
                return hints.put_off(self.inbox.pk, job.key, AFTER_FAILURE, failure)
        try:
            with write_transaction():
                self.lease.confirm()
                settled = job.skipped or self._mirror(job)
                if not settled or self._is_about_to_pause(job):
                    hints.put_off(self.inbox.pk, job.key, SOON)
                elif may_be_put_off:
                    hints.was_read(self.inbox.pk, job.key)
        except (OperationalError, InterfaceError, Lease.Lost):
            raise
        except Exception as error:
            if isinstance(error, IntegrityError) and not job.known and self._threads([job.key]):
                return hints.put_off(self.inbox.pk, job.key, SOON)  # Another made its row first.
            # One bad thread never stops a sync.
            logger.exception("Inbox %s could not store a thread.", self.inbox.slug)
            hints.put_off(self.inbox.pk, job.key, AFTER_FAILURE, UNEXPECTED)

    def _mirror(self, job: _Job) -> bool:
        """False when the thread changed here while it was being read."""
        if job.known:
            thread = lock_thread(job.known.pk)
            if job.being_delivered:
                # A delivery that read it before this change must not take that for the last read.
                touch_thread(thread.pk)
                return bool(being_delivered((thread.pk,)))
            if thread.revision != job.known.revision:
                return False
        elif job.listed and job.snapshot and _is_worth_a_row(job.listed, job.snapshot):
            thread = Thread(deployment=self.inbox.deployment, key=job.key, inbox=self.inbox)
        else:
            return True
        thread.stamp, covered = "", True
        if job.listed and job.snapshot:
            thread.graph, thread.assistant = job.listed.graph, job.listed.assistant
            owner = self.owners.owner(thread.graph, thread.assistant)
            thread.inbox_id, covered = owner or thread.inbox_id, owner is not None
            # An uncovered thread keeps no stamp, so that an inbox added for it later reads it.
            if covered and not self._is_about_to_pause(job):
                thread.stamp = job.listed.stamp
        if job.known:
            thread.save(update_fields=["graph", "assistant", "inbox_id", "stamp"])
            mirror.apply(thread, job.snapshot, job.prepared, adding=covered)
            bring_items_along(thread)
        else:
            insert_thread(thread)
            if covered and job.snapshot:
                mirror.apply_to_new(thread, job.snapshot, job.prepared)
        return True

    def _is_about_to_pause(self, job: _Job) -> bool:
        # A thread's status changes just before its run's does, and no later listing shows that.
        return bool(
            job.listed and job.listed.status != "busy" and job.snapshot and job.snapshot.busy
        )

    def _is_ours(self, row: Listed, known: Thread | None, owners: Owners) -> bool:
        if known and known.inbox_id == self.inbox.pk:
            return True
        return owners.owner(row.graph, row.assistant) == self.inbox.pk

    def _threads(self, keys: Iterable[str]) -> dict[str, Thread]:
        threads = Thread.objects.filter(deployment=self.inbox.deployment, key__in=list(keys))
        return {thread.key: thread for thread in threads}
