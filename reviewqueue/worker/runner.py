"""Runs each job in a thread of its own, so that one that hangs delays no other."""

import logging
import threading
import time
from collections.abc import Iterable
from contextlib import suppress

from django.db import DatabaseError, InterfaceError, connection

from reviewqueue.core import leases
from reviewqueue.core.transactions import write_transaction
from reviewqueue.db import work_arrived
from reviewqueue.worker.jobs import Connections, Job

logger = logging.getLogger(__name__)


class JobRunner:
    def __init__(self, stopping: threading.Event) -> None:
        self._stopping = stopping
        self.connections = Connections()
        self._threads: dict[Job, threading.Thread] = {}

    @property
    def running(self) -> list[Job]:
        return list(self._threads)

    def start(self, claimed: Iterable[Job]) -> None:
        for job in claimed:
            # A daemon, so that a job that hangs cannot keep the process alive.
            self._threads[job] = threading.Thread(target=self._work, args=[job], daemon=True)
            try:
                self._threads[job].start()
            except RuntimeError:  # No thread is to be had. Its claim runs out by itself.
                del self._threads[job]
                raise

    def keep_alive(self) -> None:
        """Renews every claim, so that no other worker takes over a job that is only slow."""
        running = self.running
        with write_transaction():
            leases.renew_all([job.lease for job in running if job.lease])
        for job in running:
            job.keep_alive()

    def drain(self, deadline: float) -> None:
        """Lets requests under way finish. Giving up a lease stops its job at its next write."""
        threads = self._threads.copy()
        with suppress(DatabaseError, InterfaceError):
            for job in sorted(threads, key=lambda job: job.sends):
                if job.sends:
                    _join(threads[job], deadline)
                job.release()
        for thread in threads.values():
            _join(thread, deadline)

    def _work(self, job: Job) -> None:
        try:
            job.run(self.connections, self._stopping)
        except (DatabaseError, InterfaceError) as error:
            logger.warning("A job met a database error (%s).", type(error).__name__)
            connection.close()
            self._stopping.wait(1)
            with suppress(DatabaseError, InterfaceError):  # Then the lease runs out by itself.
                job.release()
        except Exception:
            logger.exception("A job failed.")
        finally:
            with suppress(DatabaseError, InterfaceError):
                connection.close()
            del self._threads[job]
            if job.sends:  # Another may have been waiting for its place.
                work_arrived.set()


def _join(thread: threading.Thread, deadline: float) -> None:
    if thread.is_alive():
        thread.join(max(0, deadline - time.monotonic()))
