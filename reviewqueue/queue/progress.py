"""How far changes of settings have got with their items."""

from dataclasses import dataclass
from datetime import datetime

from django.db.models import Count, Max, Q

from reviewqueue.core import access
from reviewqueue.core.access import Actor
from reviewqueue.models import Change, Inbox, PendingItem

NO_WORKER = "No worker is running, so the rest will wait until one starts."


@dataclass(frozen=True)
class Progress:
    """Of all the unfinished changes of one kind in one inbox."""

    inbox: Inbox
    kind: Change.Kind
    made_at: datetime  # The latest.
    total: int
    left: int
    failed: int

    @property
    def done(self) -> int:
        return self.total - self.left

    @property
    def sentence(self) -> str:
        name = f"“{self.inbox.name}”{' (removed)' if self.inbox.removed_at else ''}"
        said = f"{self.kind.label} in {name}: {self.done:,} of {self.total:,} done."
        if self.failed:
            said += f" {self.failed:,} failed and will be tried again. The server's log says why."
        return said


def seen_by(actor: Actor) -> list[Progress]:
    visible = access.visible_inboxes(actor)
    groups = PendingItem.objects.filter(change__inbox__in=visible).values_list(
        "change__inbox", "change__kind"
    )
    rows = list(
        groups.annotate(
            Max("change__made_at"),
            Max("change__total"),
            left=Count("item", distinct=True),
            failed=Count("item", distinct=True, filter=Q(failed_at__isnull=False)),
        ).order_by("change__inbox", "change__kind")
    )
    inboxes = Inbox.objects.in_bulk({row[0] for row in rows})
    return [
        Progress(inboxes[inbox_id], Change.Kind(kind), made_at, max(total, left), left, failed)
        for inbox_id, kind, made_at, total, left, failed in rows
    ]
