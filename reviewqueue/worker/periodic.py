"""Work that belongs to no one inbox's lease. Each task is safe for several workers at once."""

import logging
from collections.abc import Callable
from dataclasses import dataclass

from django.db import DatabaseError, InterfaceError, connection

from reviewqueue.decisions import timers
from reviewqueue.notifications import sending
from reviewqueue.privacy import remasking, retention
from reviewqueue.push.ag_ui import pauses, starting
from reviewqueue.queue import counters

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class PeriodicTask:
    name: str
    work: Callable[[], object]
    pause_seconds: float

    def run(self) -> None:
        try:
            self.work()
        except (DatabaseError, InterfaceError) as error:
            logger.warning("%s met a database error (%s).", self.name, type(error).__name__)
        except Exception:
            logger.exception("%s failed, and will be tried again.", self.name)
        finally:
            connection.close()


PERIODIC_TASKS = (
    PeriodicTask("Applying policies", timers.fire_due, 0.5),
    PeriodicTask("Starting AG-UI runs", starting.send_due, 0.5),
    PeriodicTask("Closing expired AG-UI questions", pauses.close_expired, 5),
    PeriodicTask("Sending notifications", sending.send_due, 1),
    PeriodicTask("Masking stored items", remasking.catch_up, 10),
    PeriodicTask("Folding the counters", counters.fold, 2),
    PeriodicTask("Recounting the counters", counters.recount, 3600),
    PeriodicTask("Erasing old items", retention.erase_due, 60),
)
