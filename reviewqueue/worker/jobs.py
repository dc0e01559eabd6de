"""The two kinds of job: what is due, and how one is run. The worker only schedules them."""

import logging
import threading
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from django.db import DatabaseError, InterfaceError
from django.db.models import Min, QuerySet, Window
from django.db.models.functions import RowNumber
from django.utils import timezone

from reviewqueue import sources
from reviewqueue.core.leases import Lease, unleased
from reviewqueue.core.secrets import target_of
from reviewqueue.db.queries import compiled_once
from reviewqueue.delivery import throttle
from reviewqueue.delivery.job import DeliveryJob, postpone
from reviewqueue.items.badges import workflow_of
from reviewqueue.models import Delivery, Inbox, Sync, Thread
from reviewqueue.push.store import store_of
from reviewqueue.sources.base import Source, SourceError, Target
from reviewqueue.sync import job

logger = logging.getLogger(__name__)

# Counted per inbox, so that a deployment that hangs ties up only its own share.
DELIVERIES_PER_INBOX = 4
STREAMS_PER_INBOX = 32  # An AG-UI delivery listens for as long as its run takes.

UNEXPECTED = SourceError("The worker met an unexpected error. Its log has the details.")


class Connections:
    """One source per inbox, kept between jobs for the sake of its open connections."""

    def __init__(self) -> None:
        self._sources: dict[int, tuple[Target, Source]] = {}
        self._lock = threading.Lock()

    def to(self, inbox: Inbox) -> Source:
        stages = workflow_of(inbox.pk).stages if inbox.has_threads else ()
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


@dataclass(frozen=True)
class Job:
    lease: Lease
    inbox_id: int

    @property
    def is_delivery(self) -> bool:
        return self.lease.model is Thread

    def run(self, connections: Connections, stopping: threading.Event | None = None) -> None:
        try:
            self._attempt(connections, stopping or threading.Event())
        except Lease.Lost:
            return
        self.lease.release()

    def _attempt(self, connections: Connections, stopping: threading.Event) -> None:
        [inbox] = _inbox_with_sync(self.inbox_id)
        if inbox.paused or inbox.removed_at:
            return
        try:
            source = connections.to(inbox)
            if self.is_delivery:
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
        if self.is_delivery:
            postpone(self.lease, error)
        else:
            job.record_failure(self.lease, inbox, error)


def claim_deliveries(running: Counter[int]) -> Iterator[Job]:
    """The longest overdue first."""
    if throttle.is_backed_up():
        return
    running = running.copy()
    for thread_id, inbox_id, kind, *_ in _threads_due(timezone.now()):
        most = STREAMS_PER_INBOX if kind == Inbox.Kind.AG_UI else DELIVERIES_PER_INBOX
        if running[inbox_id] >= most:
            continue
        if lease := Lease.take(Thread.objects.all(), thread_id):
            running[inbox_id] += 1
            yield Job(lease, inbox_id)


def claim_syncs() -> Iterator[Job]:
    for inbox_id in _inboxes_due(timezone.now()):
        if lease := Lease.take(Sync.objects.all(), inbox_id):
            yield Job(lease, inbox_id)


@compiled_once
def _threads_due(now: datetime) -> QuerySet[Delivery, Any]:
    due = Delivery.objects.filter(
        unleased("thread__", now),
        due_at__lte=now,
        thread__inbox__paused=False,
        thread__inbox__removed_at=None,
    )
    columns = due.values_list("thread_id", "thread__inbox_id", "thread__inbox__kind")
    threads = columns.annotate(first=Min("due_at"))
    place = Window(RowNumber(), partition_by="thread__inbox_id", order_by="first")
    # No more from one inbox at a look, however long its backlog.
    return threads.annotate(place=place).filter(place__lte=DELIVERIES_PER_INBOX).order_by("first")


@compiled_once
def _inboxes_due(now: datetime) -> QuerySet[Sync, int]:
    due = Sync.objects.filter(job.due(now), unleased(now=now), inbox__paused=False)
    return due.order_by("due_at").values_list("pk", flat=True)


@compiled_once
def _inbox_with_sync(inbox_id: int) -> QuerySet[Inbox]:
    return Inbox.objects.select_related("sync").filter(pk=inbox_id)
