"""The kinds of job: how each is claimed, and what it does. runner.py runs them."""

import logging
import threading
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import starmap
from typing import cast

from django.db import DatabaseError, InterfaceError
from django.utils import timezone

from reviewqueue import sources
from reviewqueue.core.leases import Lease
from reviewqueue.core.secrets import target_of
from reviewqueue.delivery import throttle
from reviewqueue.delivery.effects import reading
from reviewqueue.delivery.job import DeliveryJob, postpone
from reviewqueue.items.badges import workflow_of
from reviewqueue.models import Delivery, Inbox, StartedRun, Sync, Thread
from reviewqueue.notifications import sending
from reviewqueue.push.ag_ui import starting
from reviewqueue.push.store import store_of
from reviewqueue.slack import posts
from reviewqueue.sources.base import EffectSource, Source, SourceError, Target
from reviewqueue.sources.kinds import KINDS
from reviewqueue.sync import job
from reviewqueue.worker import queries

logger = logging.getLogger(__name__)


UNEXPECTED = SourceError("The worker met an unexpected error. Its log has the details.")


class Connections:
    """One source per inbox, kept between jobs for the sake of its open connections."""

    def __init__(self) -> None:
        self._sources: dict[int, tuple[Target, Source]] = {}
        self._lock = threading.Lock()

    def to(self, inbox: Inbox) -> Source:
        stages = workflow_of(inbox.pk).stages if inbox.source_kind.has_threads else ()
        target = replace(target_of(inbox), stages=stages)
        with self._lock:
            if inbox.pk not in self._sources or self._sources[inbox.pk][0] != target:
                # The one replaced is not closed: a request may be under way on it.
                source = sources.connect(inbox.kind, target, store_of(inbox))
                self._sources[inbox.pk] = (target, source)
            return self._sources[inbox.pk][1]

    def close(self) -> None:
        for _, source in self._sources.values():
            source.close()
        self._sources.clear()


class Job(ABC):
    """Work that this worker has claimed."""

    sends = True  # Its request is given time to finish when the worker stops.

    def __init__(self, lease: Lease | None) -> None:
        self.lease = lease

    def run(self, connections: Connections, stopping: threading.Event | None = None) -> None:
        with suppress(Lease.Lost):
            self._attempt(connections, stopping or threading.Event())
            self.release()

    def release(self) -> None:
        if self.lease:
            self.lease.release()

    def keep_alive(self) -> None:  # noqa: B027
        """For a claim that is not a lease."""

    @abstractmethod
    def _attempt(self, connections: Connections, stopping: threading.Event) -> None: ...


class NotificationJob(Job):
    lease: Lease

    def _attempt(self, connections: Connections, stopping: threading.Event) -> None:
        sending.send_next(self.lease)


class SlackPostsJob(Job):
    lease: Lease

    def _attempt(self, connections: Connections, stopping: threading.Event) -> None:
        posts.send_due(self.lease)


class RunStartJob(Job):
    def __init__(self, run: StartedRun) -> None:
        super().__init__(None)  # A lease could pass to another worker, who would send it again.
        self._run = run

    def keep_alive(self) -> None:
        starting.note_listening(self._run)

    def _attempt(self, connections: Connections, stopping: threading.Event) -> None:
        starting.send(self._run)


class EffectsJob(Job):
    """Reads the effects that a delivery's own job could not, after a crash or an outage."""

    sends = False

    def __init__(self, delivery_id: int, inbox_id: int) -> None:
        super().__init__(None)
        self.delivery_id, self.inbox_id = delivery_id, inbox_id

    def _attempt(self, connections: Connections, stopping: threading.Event) -> None:
        with suppress(SourceError):  # Its key cannot be read. Sync says so.
            source = cast(EffectSource, connections.to(Inbox.objects.get(pk=self.inbox_id)))
            reading.read(source, reading.loaded(Delivery.objects.filter(pk=self.delivery_id)))


class SourceJob(Job):
    """A delivery to one thread, or a sync of one inbox, as its lease says."""

    lease: Lease

    def __init__(self, lease: Lease, inbox_id: int) -> None:
        super().__init__(lease)
        self.inbox_id, self.sends = inbox_id, lease.model is Thread

    def _attempt(self, connections: Connections, stopping: threading.Event) -> None:
        [inbox] = queries.inbox_with_sync(self.inbox_id)
        if inbox.paused or inbox.removed_at:
            return
        try:
            source = connections.to(inbox)
            if self.sends:
                DeliveryJob(inbox, source, self.lease, stopping).run()
            else:
                job.SyncJob(inbox, source, self.lease).run()
        except SourceError as error:
            self._put_off(inbox, error)
        except (Lease.Lost, DatabaseError, InterfaceError):
            raise
        except Exception:
            logger.exception("A job for inbox %s failed.", inbox.slug)
            self._put_off(inbox, UNEXPECTED)

    def _put_off(self, inbox: Inbox, error: SourceError) -> None:
        if self.sends:
            postpone(self.lease, error)
        else:
            job.record_failure(self.lease, inbox, error)


def claim_deliveries(running: Counter[int]) -> Iterator[Job]:
    """The longest overdue first."""
    if throttle.is_backed_up():
        return
    running = running.copy()
    for thread_id, inbox_id, kind, *_ in queries.threads_due(timezone.now()):
        if running[inbox_id] >= KINDS[kind].deliveries_at_once:
            continue
        if lease := Lease.take(Thread.objects.all(), thread_id):
            running[inbox_id] += 1
            yield SourceJob(lease, inbox_id)


def claim_syncs() -> Iterator[Job]:
    for inbox_id in queries.inboxes_due(timezone.now()):
        if lease := Lease.take(Sync.objects.all(), inbox_id):
            yield SourceJob(lease, inbox_id)


def claim_effects(running: Iterable[Job] = ()) -> Iterator[Job]:
    inboxes = Counter(job.inbox_id for job in running if isinstance(job, EffectsJob))
    return starmap(
        EffectsJob, reading.claim(inboxes) if queries.any_effects_due(timezone.now()) else ()
    )


def claim_notifications() -> Iterator[Job]:
    is_any = queries.any_notices(timezone.now()) or queries.any_messages()
    return map(NotificationJob, sending.claim_due() if is_any else ())


def claim_slack_posts() -> Iterator[Job]:
    return map(SlackPostsJob, posts.claim())


def claim_run_starts() -> Iterator[Job]:
    return map(RunStartJob, starting.claim_waiting() if queries.any_unsettled_runs() else ())
