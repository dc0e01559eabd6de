"""Whether the queue can be trusted to be complete, and if not, why."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from django.db.models import Count, Max, Min
from django.utils import timezone

from reviewqueue.core import leases
from reviewqueue.core.masks import masks_for
from reviewqueue.lib.clock import TOLERANCE
from reviewqueue.masking.unmasked import Unmasked
from reviewqueue.models import AuditEvent, Delivery, Inbox, Sync, Thread
from reviewqueue.queue import queries
from reviewqueue.sources.base import Cause
from reviewqueue.sync import blocked

FAILED_ATTEMPTS = 3  # Fewer than this is a receiver that is restarting.
MOST_NAMED = 5
CLOCK_MOVED = "clock.moved_back"
CLOCK_STEP_SHOWN_FOR = timedelta(days=1)
_UNITS = (("days", 86400), ("hours", 3600), ("minutes", 60))


@dataclass(frozen=True)
class BlockedThreads:
    """Those of one inbox that wait with nothing to answer, for one cause."""

    cause: Cause
    count: int
    since: datetime
    first: list[Thread]

    @property
    def more(self) -> int:
        return max(0, self.count - len(self.first))

    @property
    def headline(self) -> str:
        return _cannot_be_answered(self.count)

    def __str__(self) -> str:
        names = [self._name(thread) for thread in self.first]
        names += [f"and {self.more:,} more"] if self.more else []
        return f"Thread{'s' if self.count > 1 else ''} {', '.join(names)}: {self.cause.sentence}"

    def _name(self, thread: Thread) -> str:
        if self.cause == Cause.SCHEDULED_RUN and thread.blocked_until:
            return f"{thread.key} (its run starts at {thread.blocked_until:%Y-%m-%d %H:%M:%S %Z})"
        return thread.key


@dataclass(frozen=True)
class Trouble:
    inbox: Inbox
    kind: str  # paused, starting, failing, partial, or blocked when that is all
    headline: str
    detail: str = ""  # Masked.
    since: datetime | None = None
    blocked: Sequence[BlockedThreads] = ()

    @property
    def cause(self) -> str:
        """All of it, as plain text."""
        return " ".join(filter(None, [self.detail, *map(str, self.blocked)]))

    @property
    def is_fault(self) -> bool:
        return self.kind in ("failing", "partial", "blocked")


@dataclass(frozen=True)
class ClockStep:
    noticed_at: datetime
    seconds: int  # At least.

    @property
    def headline(self) -> str:
        unit, size = next((each for each in _UNITS if self.seconds >= 2 * each[1]), ("seconds", 1))
        return f"The system clock moved back by at least {self.seconds // size:,} {unit}."

    @property
    def advice(self) -> str:
        return (
            "Work that was waiting has been rescheduled. Deadlines that were set earlier will "
            "pass later than planned, and times in History may be out of order. Check the clock "
            "of every machine that runs Review Inbox."
        )


def clock_step() -> ClockStep | None:
    """The last step back that a worker noticed, if that was in the past day."""
    event = AuditEvent.objects.filter(kind=CLOCK_MOVED).order_by("-sequence").first()
    if event is None or event.at < timezone.now() - CLOCK_STEP_SHOWN_FOR:
        return None
    return ClockStep(event.at, event.facts()["seconds"])


def heartbeat_window() -> tuple[datetime, datetime]:
    """Where a live worker's heartbeat lies. A later one is from before the clock stepped back."""
    now = timezone.now()
    return now - leases.DURATION, now + TOLERANCE


def live_workers() -> int:
    return len(queries.workers_between(*heartbeat_window()))


def troubles(inboxes: Sequence[Inbox]) -> dict[int, Trouble]:
    """By inbox id. Load the inboxes with their sync."""
    unread = {
        row["inbox_id"]: row for row in queries.failed_reads(tuple(each.pk for each in inboxes))
    }
    retrying = _retrying([inbox for inbox in inboxes if inbox.callback_url])
    found = {}
    for inbox in inboxes:
        sync, show = inbox.sync, masks_for(inbox).show
        if inbox.paused:
            stopped = (
                "Nothing is fetched or sent"
                if inbox.source_kind.has_threads
                else "No answer goes out"
            )
            cause = f"{stopped} until an admin resumes it."
            found[inbox.pk] = Trouble(inbox, "paused", "is paused", cause)
        elif sync.failure:
            headline = (
                "cannot be synced" if inbox.source_kind.has_threads else "cannot send answers"
            )
            found[inbox.pk] = Trouble(
                inbox, "failing", headline, show(sync.failure), sync.failing_since
            )
        elif stuck := retrying.get(inbox.pk):
            found[inbox.pk] = Trouble(
                inbox, "partial", "has callbacks that keep failing", show(stuck[0]), stuck[1]
            )
        elif row := unread.get(inbox.pk):
            which = f"{row['count']} threads" if row["count"] > 1 else f"thread {row['key']}"
            found[inbox.pk] = Trouble(
                inbox, "partial", f"cannot read {which}", show(row["cause"]), row["since"]
            )
        elif sync.synced_at is None and inbox.source_kind.has_threads:
            found[inbox.pk] = Trouble(inbox, "starting", "is syncing", _progress(sync))
        if sync.blocked and (groups := _blocked_threads(inbox)):
            headline = _cannot_be_answered(sum(each.count for each in groups))
            alone = Trouble(inbox, "blocked", headline, since=min(each.since for each in groups))
            found[inbox.pk] = replace(found.get(inbox.pk, alone), blocked=groups)
    return found


def _cannot_be_answered(count: int) -> str:
    return f"has {f'{count:,} threads' if count > 1 else 'a thread'} that cannot be answered"


def _blocked_threads(inbox: Inbox) -> list[BlockedThreads]:
    threads = blocked.named(inbox.pk).order_by("blocked_until", "blocked_since", "pk")
    causes = threads.values_list("blocked_by").annotate(Count("pk"), Min("blocked_since"))
    return [
        BlockedThreads(Cause(by), count, since, list(threads.filter(blocked_by=by)[:MOST_NAMED]))
        for by, count, since in causes.order_by("blocked_by")
    ]


def _progress(sync: Sync) -> str:
    if not sync.backlog_read:
        return "Its questions appear as they are read."
    # Not every server can count, and threads go on pausing meanwhile.
    total = f" of {sync.backlog:,}" if sync.backlog >= sync.backlog_read else ""
    return f"{sync.backlog_read:,}{total} threads read so far."


def _retrying(inboxes: Sequence[Inbox]) -> dict[int, tuple[Unmasked, datetime]]:
    """A cause and its start, by inbox id."""
    if not inboxes:
        return {}
    unsettled = Delivery.objects.filter(due_at__isnull=False, item__inbox__in=inboxes)
    failing = unsettled.filter(state=Delivery.State.WAITING, attempts__gte=FAILED_ATTEMPTS)
    rows = failing.values_list("item__inbox_id").annotate(Max("cause"), Min("not_before"))
    return {inbox_id: (cause, since) for inbox_id, cause, since in rows}
