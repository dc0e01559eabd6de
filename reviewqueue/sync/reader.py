"""Reads threads from a deployment, several at once, and mirrors each."""

import logging
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import timedelta

from django.db import DatabaseError, transaction
from django.utils import timezone

from reviewqueue import lifecycle
from reviewqueue.database import release_connection
from reviewqueue.leases import Lease
from reviewqueue.models import Hint, Inbox, Item, Thread
from reviewqueue.reading import Reader
from reviewqueue.sources.base import Listed, Snapshot, Source, SourceError, Unavailable
from reviewqueue.sync import mirror
from reviewqueue.sync.owners import Owners

logger = logging.getLogger(__name__)

AT_ONCE = 4
SOON = timedelta(seconds=0.3)
AFTER_FAILURE = timedelta(seconds=15)


@dataclass
class _Job:
    key: str
    listed: Listed | None  # None when no listing has just shown it.
    known: Thread | None
    back_to: set[str]
    snapshot: Snapshot | None = None
    skipped: bool = False
    error: SourceError | None = None


class ThreadReader:
    def __init__(self, inbox: Inbox, source: Source, lease: Lease) -> None:
        self.inbox, self.source, self.lease = inbox, source, lease
        self.owners = Owners.of(inbox.deployment)

    def changed(self, rows: Sequence[Listed]) -> list[Listed]:
        """Those of this inbox that differ from when they were last read."""
        known = self._threads(row.key for row in rows)
        return [
            row
            for row in rows
            if self._is_ours(row, known.get(row.key))
            and (row.key not in known or known[row.key].stamp != row.stamp)
        ]

    def read(self, rows: Sequence[Listed] = (), keys: Sequence[str] = ()) -> None:
        listed: dict[str, Listed | None] = dict.fromkeys(keys) | {row.key: row for row in rows}
        if not listed:
            return
        known = self._threads(listed)
        jobs = {key: _Job(key, row, known.get(key), set()) for key, row in listed.items()}
        unfinished = Item.objects.filter(thread__in=known.values(), status__in=lifecycle.UNFINISHED)
        for key, run_id in unfinished.values_list("thread__key", "seen_after_run"):
            jobs[key].back_to.add(run_id)
        reader = Reader.of(self.inbox.pk)
        release_connection()
        # A few at a time, so that no more than a few states are in memory.
        with ThreadPoolExecutor(AT_ONCE, "read") as pool:
            for job in pool.map(self._fetch, jobs.values()):
                self._store(job, reader)
                job.snapshot = None
                release_connection()
        for job in jobs.values():
            if isinstance(job.error, Unavailable):
                raise job.error

    def _fetch(self, job: _Job) -> _Job:
        try:
            job.listed = job.listed or self.source.thread(job.key)
            if job.listed:
                job.skipped = not self._is_ours(job.listed, job.known) or not (
                    job.back_to or self.source.may_be_asking(job.listed)
                )
            else:
                job.skipped = not job.back_to
            if not job.skipped:
                job.snapshot = self.source.read(job.key, job.back_to)
        except SourceError as error:
            job.error = error
        return job

    def _store(self, job: _Job, reader: Reader) -> None:
        if job.error:
            return self._try_later(job.key, AFTER_FAILURE, str(job.error))
        try:
            with transaction.atomic():
                self.lease.confirm()
                settled = job.skipped or self._mirror(job, reader)
                if settled and not self._is_about_to_pause(job):
                    failed = Hint.objects.filter(inbox=self.inbox, thread_key=job.key)
                    failed.exclude(failure="").delete()
                else:
                    self._try_later(job.key, SOON)
        except (DatabaseError, Lease.Lost):
            raise
        except Exception:
            # One bad thread never stops a sync.
            logger.exception("Inbox %s could not store a thread.", self.inbox.slug)
            self._try_later(job.key, AFTER_FAILURE, "It could not be stored. See the worker's log.")

    def _mirror(self, job: _Job, reader: Reader) -> bool:
        """False when the thread changed here while it was being read."""
        if job.known:
            thread = lifecycle.lock_thread(job.known.pk)
            if thread.revision != job.known.revision:
                return False
        elif job.snapshot and job.snapshot.pending:
            thread, created = Thread.objects.get_or_create(
                deployment=self.inbox.deployment, key=job.key, defaults={"inbox": self.inbox}
            )
            if not created:
                return False
        else:
            return True
        thread.stamp = ""
        if job.listed and job.snapshot:
            thread.graph, thread.assistant = job.listed.graph, job.listed.assistant
            thread.inbox_id = self.owners.owner(thread.graph, thread.assistant) or thread.inbox_id
            thread.stamp = "" if self._is_about_to_pause(job) else job.listed.stamp
        thread.save(update_fields=["graph", "assistant", "inbox", "stamp"])
        if thread.inbox_id != self.inbox.pk:
            reader = Reader.of(thread.inbox_id)
        mirror.apply(thread, job.snapshot, reader)
        return True

    def _is_about_to_pause(self, job: _Job) -> bool:
        # A thread's status changes just before its run's does, and no later listing shows that.
        return bool(
            job.listed and job.listed.status != "busy" and job.snapshot and job.snapshot.busy
        )

    def _is_ours(self, row: Listed, known: Thread | None) -> bool:
        if known and known.inbox_id == self.inbox.pk:
            return True
        return self.owners.owner(row.graph, row.assistant) == self.inbox.pk

    def _threads(self, keys: Iterable[str]) -> dict[str, Thread]:
        threads = Thread.objects.filter(deployment=self.inbox.deployment, key__in=list(keys))
        return {thread.key: thread for thread in threads}

    def _try_later(self, key: str, wait: timedelta, failure: str = "") -> None:
        now = timezone.now()
        hint, _ = Hint.objects.get_or_create(inbox=self.inbox, thread_key=key)
        since = (hint.failing_since or now) if failure else None
        Hint.objects.filter(pk=hint.pk).update(
            due_at=now + wait, failure=failure, failing_since=since
        )
