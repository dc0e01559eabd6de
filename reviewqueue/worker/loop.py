"""Starts whatever is due, keeps its leases alive, and outlasts a database that is away."""

import logging
import os
import socket
import threading
import time
import uuid
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta
from itertools import islice

from django.db import DatabaseError, InterfaceError, connection
from django.utils import timezone

from reviewqueue.core import leases
from reviewqueue.db import is_postgresql, release_connection, work_arrived
from reviewqueue.models import Heartbeat
from reviewqueue.slack import socket_mode
from reviewqueue.worker import jobs
from reviewqueue.worker.clock import StoredTime
from reviewqueue.worker.jobs import SourceJob
from reviewqueue.worker.notices import listen
from reviewqueue.worker.periodic import PeriodicTask, periodic_tasks
from reviewqueue.worker.runner import JobRunner

logger = logging.getLogger(__name__)

TICK_SECONDS = 0.1
SHORTEST_TICK_SECONDS = 0.05  # However often work arrives. One look then serves several jobs.
BEAT_SECONDS = leases.DURATION.total_seconds() / 5
DRAIN_SECONDS = 3.0
DELIVERIES_PER_TICK = 8  # So that the next tick can tell whether they are backing up.


class Worker:
    def __init__(self, other_times: Sequence[StoredTime] = ()) -> None:
        """`other_times` are those of other apps, to be corrected if the clock steps back."""
        self.name = f"{socket.gethostname()[:150]}:{os.getpid()}:{uuid.uuid4().hex[:6]}"
        self._stopping = threading.Event()
        self._runner = JobRunner(self._stopping)
        self._beaten_at = float("-inf")
        # A thread each, so that a slow one holds up no deadline.
        self._tasks = [
            threading.Thread(target=self._keep_doing, args=[task], daemon=True)
            for task in periodic_tasks(self._runner, other_times)
        ]
        self._slack = socket_mode.Connection(self._stopping)
        self._tasks.append(threading.Thread(target=self._slack.run, daemon=True))

    def stop(self) -> None:
        self._stopping.set()

    def run(self) -> None:
        if is_postgresql():
            threading.Thread(target=listen, args=[self._stopping], daemon=True).start()
        for thread in self._tasks:
            thread.start()
        database_away = was_woken = False
        while not self._stopping.is_set():
            work_arrived.clear()
            try:
                self._tick()
            except (DatabaseError, InterfaceError) as error:
                if not database_away:
                    logger.error("The database cannot be used (%s).", type(error).__name__)
                database_away = True
                connection.close()
                self._stopping.wait(0.5)
            except Exception:
                # Beside a web server, a worker that ended here would be missed by nobody.
                logger.exception("The worker could not start its jobs, and will try again.")
                connection.close()
                self._stopping.wait(1)
            else:
                if database_away:
                    logger.warning("The database is back.")
                database_away = False
                release_connection()
                rest = SHORTEST_TICK_SECONDS if was_woken else 0
                self._stopping.wait(rest)
                was_woken = work_arrived.wait(TICK_SECONDS - rest)
        self._drain()

    def _tick(self) -> None:
        if time.monotonic() - self._beaten_at > BEAT_SECONDS:
            self._beat()
        running = self._runner.running
        deliveries = Counter(
            job.inbox_id for job in running if isinstance(job, SourceJob) and job.sends
        )
        self._runner.start(islice(jobs.claim_deliveries(deliveries), DELIVERIES_PER_TICK))
        self._runner.start(jobs.claim_syncs())

    def _beat(self) -> None:
        now = timezone.now()
        self._runner.keep_alive()
        state = {"seen_at": now, "slack": self._slack.state}
        if not Heartbeat.objects.filter(worker=self.name).update(**state):
            Heartbeat.objects.filter(seen_at__lt=now - timedelta(days=1)).delete()
            Heartbeat.objects.create(worker=self.name, **state)
        self._beaten_at = time.monotonic()

    def _keep_doing(self, task: PeriodicTask) -> None:
        while not self._stopping.is_set():
            task.run()
            self._stopping.wait(task.pause_seconds)

    def _drain(self) -> None:
        deadline = time.monotonic() + DRAIN_SECONDS
        self._runner.drain(deadline)
        with suppress(DatabaseError, InterfaceError):
            Heartbeat.objects.filter(worker=self.name).delete()
        for thread in self._tasks:
            thread.join(max(0, deadline - time.monotonic()))
        connection.close()
