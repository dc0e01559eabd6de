"""Keeps work going after the system clock has stepped back.

Stored times are then too far ahead, and whatever waits for one would wait until the clock had
caught up. Deadlines, snoozes, digests and expiries are not here: they keep their time of day.
"""

import logging
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Any

from django.db.models import F, Max, QuerySet
from django.utils import timezone

from reviewqueue import audit, models
from reviewqueue.core import leases
from reviewqueue.core.access import WORKER
from reviewqueue.core.locks import lock_free_rows
from reviewqueue.core.transactions import write_transaction
from reviewqueue.delivery.effects import reading
from reviewqueue.items.triage import CLAIM
from reviewqueue.lib.clock import TOLERANCE
from reviewqueue.models import Delivery, Hint, Notice, Sync, Thread
from reviewqueue.models.inboxes import LONGEST_UNDO_SECONDS
from reviewqueue.notifications import sending
from reviewqueue.notifications.outbox import Occasion
from reviewqueue.queue import health
from reviewqueue.sources.refusals import LONGEST_RETRY_AFTER
from reviewqueue.sync import hints
from reviewqueue.sync.job import UNWATCHED_POLL

logger = logging.getLogger(__name__)

# Machines whose clocks are far apart would otherwise fill the record, and defeat every back-off.
SAME_STEP = timedelta(minutes=5)
AT_A_TIME = 1000
# A worker whose heartbeat has not changed for this long has stopped.
SILENT_SECONDS = leases.DURATION.total_seconds()

_NONE = timedelta()
_UNDO = timedelta(seconds=LONGEST_UNDO_SECONDS)
_ASKED_FOR = timedelta(seconds=LONGEST_RETRY_AFTER)
_LEASE = leases.DURATION


@dataclass(frozen=True)
class StoredTime:
    rows: QuerySet[Any]
    field: str
    longest: timedelta = _NONE  # The furthest ahead that it is ever set.
    left: timedelta = _NONE  # How far ahead it is put, if it is found beyond that.
    also: tuple[str, ...] = ()  # Fields that are given the same time.

    def after(self, moment: datetime) -> QuerySet[Any]:
        return self.rows.filter(**{f"{self.field}__gt": moment})

    def excess(self, now: datetime) -> timedelta:
        """The least by which the clock must have stepped back, or nothing."""
        limit = now + self.longest
        latest = self.after(limit + TOLERANCE).aggregate(latest=Max(self.field))["latest"]
        return latest - limit if latest else _NONE

    def bring_forward(self, beyond: timedelta) -> None:
        now = timezone.now()
        rows, values = self.after(now + beyond), (self.field, *self.also)
        ids = list(rows.values_list("pk", flat=True))
        for start in range(0, len(ids), AT_A_TIME):
            with write_transaction():
                free = lock_free_rows(rows.filter(pk__in=ids[start : start + AT_A_TIME]))
                free.update(**dict.fromkeys(values, timezone.now() + self.left))


def _started_again(rows: QuerySet[Any], field: str, length: timedelta, *also: str) -> StoredTime:
    """For a wait that protects something. Nobody knows how much of it has passed."""
    return StoredTime(rows, field, length, length, also)


def waits(now: datetime) -> list[StoredTime]:
    """Times that reveal a step by lying further ahead than their longest wait."""
    waiting = Delivery.objects.filter(state=Delivery.State.WAITING, due_at__isnull=False)
    unsettled = Delivery.objects.filter(due_at__isnull=False)
    unread = Delivery.objects.filter(effects_due_at__isnull=False)
    visited = unsettled.values("thread").union(unread.values("thread"), all=True)
    notices = Notice.objects.filter(message=None, channel__is_digest=False)
    running = models.StartedRun.objects.filter(status=models.StartedRun.Status.RUNNING)
    return [
        StoredTime(Sync.objects.filter(failures=0), "due_at", UNWATCHED_POLL),
        StoredTime(Sync.objects.all(), "leased_until", _LEASE),
        StoredTime(Sync.objects.all(), "watched_at"),
        StoredTime(Hint.objects.filter(failing_since=None), "due_at"),
        _started_again(waiting, "not_before", _UNDO, "due_at"),
        _started_again(notices.filter(occasion=Occasion.DECIDED), "noted_at", _UNDO),
        _started_again(models.Handling.objects.all(), "claimed_until", CLAIM),
        # These leases allow sending, and their holder may still be alive and about to send.
        _started_again(Thread.objects.filter(pk__in=visited), "leased_until", _LEASE),
        _started_again(models.Channel.objects.all(), "leased_until", _LEASE),
        _started_again(models.SlackSender.objects.all(), "leased_until", _LEASE),
        StoredTime(unsettled, "missing_since"),
        StoredTime(notices.exclude(occasion=Occasion.DECIDED), "noted_at"),
        StoredTime(models.SlackSender.objects.all(), "looked_at"),
        StoredTime(running, "heard_at"),
        StoredTime(models.PushCount.objects.all(), "hour_began_at"),
        StoredTime(models.Presence.objects.all(), "seen_at"),
        # So that a dead worker stays dead. A live one writes its own again.
        StoredTime(models.Heartbeat.objects.all(), "seen_at", left=-timedelta(minutes=1)),
        *_retries(now),
    ]


def _retries(now: datetime) -> list[StoredTime]:
    """Waits that can rightly be long, and that are safe to end early."""
    deliveries = Delivery.objects.exclude(state=Delivery.State.WAITING, not_before__gt=now)
    return [
        StoredTime(Sync.objects.all(), "due_at", _ASKED_FOR),
        StoredTime(Hint.objects.all(), "due_at", hints.LONGEST_WAIT),
        StoredTime(deliveries, "due_at", _ASKED_FOR),
        StoredTime(Delivery.objects.all(), "effects_due_at", reading.LONGEST_WAIT),
        StoredTime(models.Message.objects.all(), "due_at", _ASKED_FOR),
        StoredTime(models.SlackPost.objects.all(), "due_at", sending.LONGEST_RETRY),
        StoredTime(models.SlackSender.objects.all(), "paused_until", _ASKED_FOR),
    ]


def once_found(now: datetime) -> list[StoredTime]:
    """Times to correct once a step is known. They cannot reveal one, or are too many to check."""
    # Waking an item early decides nothing: its deadlines are only worked out again.
    timers = StoredTime(models.Oversight.objects.exclude(wake_at=F("due_at")), "wake_at")
    return [
        *(replace(each, longest=_NONE) for each in _retries(now)),
        StoredTime(Sync.objects.all(), "sweep_due_at"),
        _started_again(Thread.objects.all(), "leased_until", _LEASE),
        timers,
    ]


class ClockCheck:
    def __init__(self, others: Sequence[StoredTime] = ()) -> None:
        self._others, self._last_read = others, timezone.now()
        self._ahead: dict[str, datetime] = {}  # Heartbeats from the future, by worker.
        self._ahead_changed_at = 0.0

    def run(self) -> None:
        now, was_held_back = timezone.now(), bool(self._ahead)
        if self._another_worker_may_be_ahead(now):
            return
        step = own_step = self._last_read - now
        for each in [*waits(now), *self._others]:
            # The time afresh, since what was stored during a slow check is not ahead.
            if excess := each.excess(timezone.now()):
                step = max(step, excess)
                each.bring_forward(beyond=each.longest + TOLERANCE)
        if step > TOLERANCE and (own_step > TOLERANCE or was_held_back or not _is_known()):
            for each in once_found(timezone.now()):
                each.bring_forward(beyond=each.longest)
            _record(step)
        self._last_read = now

    def _another_worker_may_be_ahead(self, now: datetime) -> bool:
        """Such a worker would find every corrected time long past, and end an undo at once."""
        beats = models.Heartbeat.objects.filter(seen_at__gt=now + TOLERANCE)
        before, self._ahead = self._ahead, dict(beats.values_list("worker", "seen_at"))
        if not self._ahead:
            return False
        if self._ahead != before:
            self._ahead_changed_at = time.monotonic()
            if before:  # It is running, and not only left over from before a step.
                _record(max(self._ahead.values()) - now)
            return True
        return time.monotonic() - self._ahead_changed_at < SILENT_SECONDS


def _record(step: timedelta) -> None:
    if not _is_known():
        seconds = round(step.total_seconds())
        with write_transaction():
            audit.record(health.CLOCK_MOVED, WORKER, seconds=seconds)
        logger.warning("The system clock moved back by at least %s s.", seconds)


def _is_known() -> bool:
    last = health.clock_step()
    return last is not None and -TOLERANCE <= timezone.now() - last.noticed_at < SAME_STEP
