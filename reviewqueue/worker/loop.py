"""Starts whatever is due, keeps its leases alive, and outlasts a database that is away."""

import logging
import os
import socket
import threading
import time
import uuid
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from datetime import timedelta
from itertools import islice

from django.db import DatabaseError, InterfaceError, connection
from django.utils import timezone

from reviewqueue.core import leases
from reviewqueue.core.transactions import write_transaction
from reviewqueue.db import is_postgresql, release_connection, work_arrived
from reviewqueue.models import Heartbeat
from reviewqueue.worker import jobs
from reviewqueue.worker.jobs import Connections, Job
from reviewqueue.worker.notices import listen
from reviewqueue.worker.periodic import PERIODIC_TASKS, PeriodicTask

logger = logging.getLogger(__name__)

TICK_SECONDS = 0.1
SHORTEST_TICK_SECONDS = 0.05  # However often work arrives. One look then serves several jobs.
BEAT_SECONDS = leases.DURATION.total_seconds() / 5
DRAIN_SECONDS = 3.0
DELIVERIES_PER_TICK = 8  # So that the next tick can tell whether they are backing up.


class Worker:
    def __init__(self) -> None:
        self.name = f"{socket.gethostname()[:150]}:{os.getpid()}:{uuid.uuid4().hex[:6]}"
        self._stopping = threading.Event()
        self._connections = Connections()
        self._running: dict[Job, threading.Thread] = {}
        self._beaten_at = float("-inf")
        # A thread each, so that a mail server that hangs holds up no deadline.
        self._tasks = [
            threading.Thread(target=self._keep_doing, args=[task], daemon=True)
            for task in PERIODIC_TASKS
        ]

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
        self._running = {job: thread for job, thread in self._running.items() if thread.is_alive()}
        if time.monotonic() - self._beaten_at > BEAT_SECONDS:
            self._beat()
        deliveries = Counter(job.inbox_id for job in self._running if job.is_delivery)
        self._start(islice(jobs.claim_deliveries(deliveries), DELIVERIES_PER_TICK))
        self._start(jobs.claim_syncs())

    @write_transaction()
    def _beat(self) -> None:
        now = timezone.now()
        leases.renew_all([job.lease for job in self._running])
        if not Heartbeat.objects.filter(worker=self.name).update(seen_at=now):
            Heartbeat.objects.filter(seen_at__lt=now - timedelta(days=1)).delete()
            Heartbeat.objects.create(worker=self.name, seen_at=now)
        self._beaten_at = time.monotonic()

    def _start(self, claimed: Iterable[Job]) -> None:
        for job in claimed:
            # A daemon, so that a deployment that hangs cannot keep the process alive.
            thread = threading.Thread(target=self._work, args=[job], daemon=True)
            thread.start()
            self._running[job] = thread

    def _work(self, job: Job) -> None:
        try:
            job.run(self._connections, self._stopping)
        except (DatabaseError, InterfaceError) as error:
            logger.warning("A job met a database error (%s).", type(error).__name__)
            connection.close()
            self._stopping.wait(1)
            with suppress(DatabaseError, InterfaceError):  # Then the lease runs out by itself.
                job.lease.release()
        finally:
            connection.close()
            if job.is_delivery:  # Another may have been waiting for its place.
                work_arrived.set()

    def _keep_doing(self, task: PeriodicTask) -> None:
        while not self._stopping.is_set():
            task.run()
            self._stopping.wait(task.pause_seconds)

    def _drain(self) -> None:
        """Lets requests under way finish. Giving up a lease stops its job at its next write."""
        deadline = time.monotonic() + DRAIN_SECONDS
        with suppress(DatabaseError, InterfaceError):
            for job, thread in sorted(self._running.items(), key=lambda pair: pair[0].is_delivery):
                if job.is_delivery:
                    thread.join(max(0, deadline - time.monotonic()))
                job.lease.release()
            Heartbeat.objects.filter(worker=self.name).delete()
        for thread in (*self._running.values(), *self._tasks):
            thread.join(max(0, deadline - time.monotonic()))
        connection.close()
