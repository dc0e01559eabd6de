"""The two kinds of job: what is due, and how one is run. The worker only schedules them."""

import logging
import threading
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

from django.db import DatabaseError, InterfaceError
from django.db.models import Min
from django.utils import timezone

from reviewqueue import sources
from reviewqueue.delivery import errand
from reviewqueue.inboxes.credentials import target_of
from reviewqueue.leases import Lease, unleased
from reviewqueue.models import Delivery, Inbox, Sync, Thread
from reviewqueue.pushing.connecting import store_of
from reviewqueue.sources.base import Source, SourceError, Target
from reviewqueue.sync import passes
from reviewqueue.workflow.stored import workflow_of

logger = logging.getLogger(__name__)

# Counted per inbox, so that a deployment that hangs ties up only its own share.
ERRANDS_PER_INBOX = 4

UNEXPECTED = SourceError("The worker met an unexpected error. Its log has the details.")


class Connections:
    """One source per inbox, kept between jobs for the sake of its open connections."""

    def __init__(self) -> None:
        self._sources: dict[int, tuple[Target, Source]] = {}
        self._lock = threading.Lock()

    def to(self, inbox: Inbox) -> Source:
        target = replace(target_of(inbox), stages=workflow_of(inbox.pk).stages)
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
    def is_errand(self) -> bool:
        return self.lease.model is Thread

    def run(self, connections: Connections, stopping: threading.Event | None = None) -> None:
        try:
            self._attempt(connections, stopping or threading.Event())
        except Lease.Lost:
            return
        self.lease.release()

    def _attempt(self, connections: Connections, stopping: threading.Event) -> None:
        inbox = Inbox.objects.get(pk=self.inbox_id)
        if inbox.paused or inbox.removed_at:
            return
        try:
            source = connections.to(inbox)
            if self.is_errand:
                errand.Errand(source, self.lease, stopping).run()
            else:
                passes.Pass(inbox, source, self.lease).run()
        except SourceError as error:
            self._put_off(inbox, error)
        except (Lease.Lost, DatabaseError, InterfaceError):
            raise
        except Exception:
            logger.exception("A job for inbox %s failed.", inbox.slug)
            self._put_off(inbox, UNEXPECTED)

    def _put_off(self, inbox: Inbox, error: SourceError) -> None:
        if self.is_errand:
            errand.postpone(self.lease, error)
        else:
            passes.record_failure(self.lease, inbox, error)


def claim_errands(running: Counter[int]) -> Iterator[Job]:
    due = Delivery.objects.filter(
        unleased("thread__"),
        due_at__lte=timezone.now(),
        thread__inbox__paused=False,
        thread__inbox__removed_at=None,
    )
    for inbox_id in list(due.values_list("thread__inbox_id", flat=True).distinct()):
        room = max(0, ERRANDS_PER_INBOX - running[inbox_id])
        threads = due.filter(thread__inbox_id=inbox_id).values("thread_id")
        for row in threads.annotate(first=Min("due_at")).order_by("first")[:room]:
            ours = Thread.objects.filter(inbox_id=inbox_id)
            if lease := Lease.take(ours, row["thread_id"]):
                yield Job(lease, inbox_id)


def claim_passes() -> Iterator[Job]:
    due = Sync.objects.filter(passes.due())
    waiting = due.filter(unleased(), inbox__paused=False).order_by("due_at")
    for inbox_id in list(waiting.values_list("pk", flat=True)):
        if lease := Lease.take(due, inbox_id):
            yield Job(lease, inbox_id)
