"""Whether the queue can be trusted to be complete, and if not, why."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from django.db.models import Count, Max, Min
from django.utils import timezone

from reviewqueue import leases
from reviewqueue.models import Heartbeat, Hint, Inbox


@dataclass(frozen=True)
class Trouble:
    inbox: Inbox
    kind: str  # paused, starting, failing or partial
    headline: str
    cause: str = ""
    since: datetime | None = None

    @property
    def is_fault(self) -> bool:
        return self.kind in ("failing", "partial")


def live_workers() -> int:
    return Heartbeat.objects.filter(seen_at__gt=timezone.now() - leases.DURATION).count()


def troubles(inboxes: Sequence[Inbox]) -> dict[int, Trouble]:
    """By inbox id. Load the inboxes with their sync."""
    failed_reads = Hint.objects.filter(inbox__in=inboxes).exclude(failure="")
    unread = {
        row["inbox_id"]: row
        for row in failed_reads.values("inbox_id").annotate(
            count=Count("*"),
            cause=Max("failure"),
            since=Min("failing_since"),
            key=Min("thread_key"),
        )
    }
    found = {}
    for inbox in inboxes:
        sync = inbox.sync
        if inbox.paused:
            cause = "Nothing is fetched or sent until an admin resumes it."
            found[inbox.pk] = Trouble(inbox, "paused", "is paused", cause)
        elif sync.failure:
            found[inbox.pk] = Trouble(
                inbox, "failing", "cannot be synced", sync.failure, sync.failing_since
            )
        elif row := unread.get(inbox.pk):
            which = f"{row['count']} threads" if row["count"] > 1 else f"thread {row['key']}"
            found[inbox.pk] = Trouble(
                inbox, "partial", f"cannot read {which}", row["cause"], row["since"]
            )
        elif sync.synced_at is None:
            cause = "Its questions appear as they are read."
            found[inbox.pk] = Trouble(inbox, "starting", "is syncing", cause)
    return found
