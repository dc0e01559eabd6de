"""Work that belongs to no one inbox's lease. Each task is safe for several workers at once."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from django.db import DatabaseError, InterfaceError, connection

from reviewqueue.decisions import timers
from reviewqueue.inboxes import handover
from reviewqueue.items import remasking
from reviewqueue.policies import absences, updating
from reviewqueue.privacy import retention
from reviewqueue.push import spending
from reviewqueue.push.ag_ui import pauses
from reviewqueue.queue import counters
from reviewqueue.worker import idle_polls, jobs
from reviewqueue.worker.clock import ClockCheck, StoredTime
from reviewqueue.worker.runner import JobRunner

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


def periodic_tasks(runner: JobRunner, other_times: Sequence[StoredTime]) -> list[PeriodicTask]:
    polls = idle_polls.IdlePolls(runner.connections.to)
    return [
        PeriodicTask("Polling idle inboxes", polls.run, idle_polls.PAUSE_SECONDS),
        PeriodicTask("Checking the clock", ClockCheck(other_times).run, 5),
        PeriodicTask("Applying policies", timers.fire_due, 0.5),
        PeriodicTask("Starting AG-UI runs", lambda: runner.start(jobs.claim_run_starts()), 0.5),
        PeriodicTask("Closing expired AG-UI questions", pauses.close_expired, 5),
        PeriodicTask("Expiring unspent approvals", spending.expire_due, 10),
        PeriodicTask("Sending notifications", lambda: runner.start(jobs.claim_notifications()), 1),
        PeriodicTask(
            "Reading effects", lambda: runner.start(jobs.claim_effects(runner.running)), 1
        ),
        PeriodicTask("Covering for people who are away", absences.catch_up, 10),
        PeriodicTask("Sending Slack messages", lambda: runner.start(jobs.claim_slack_posts()), 1),
        PeriodicTask("Updating items after a change", updating.catch_up, 1),
        PeriodicTask("Closing items that no inbox covers", handover.catch_up, 1),
        PeriodicTask("Looking for items to mask", remasking.note_missed, 10),
        PeriodicTask("Folding the counters", counters.fold, 2),
        PeriodicTask("Recounting the counters", counters.recount, 3600),
        PeriodicTask("Erasing old items", retention.erase_due, 60),
    ]
