"""Which inbox a thread belongs to, where several read one deployment."""

from dataclasses import dataclass

from django.utils import timezone

from reviewqueue.core.access import WORKER
from reviewqueue.core.locks import require_thread_lock
from reviewqueue.items import backlog
from reviewqueue.items.queries import unfinished_items
from reviewqueue.models import Change, Inbox, Thread
from reviewqueue.policies import moving


@dataclass(frozen=True)
class Owners:
    """The inboxes of one deployment. A thread belongs to the most specific that matches."""

    by_target: dict[str, int]

    @classmethod
    def of(cls, deployment: str) -> "Owners":
        inboxes = Inbox.objects.filter(deployment=deployment, removed_at=None)
        return cls(dict(inboxes.values_list("graph", "pk")))

    def owner(self, graph: str, assistant: str) -> int | None:
        targets = [target for target in (assistant, graph) if target] + [""]
        return next((self.by_target[each] for each in targets if each in self.by_target), None)


def bring_items_along(thread: Thread) -> None:
    """For a thread that sync has found with another graph or assistant."""
    require_thread_lock(thread.pk)
    for item in unfinished_items((thread.pk,)):
        if item.inbox_id != thread.inbox_id and not backlog.has(item.pk, Change.Kind.CLOSE):
            item.inbox_id, item.changed_at = thread.inbox_id, timezone.now()
            item.save(update_fields=["inbox", "changed_at"])
            moving.apply_new_inbox(WORKER, item)
