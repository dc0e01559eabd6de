from dataclasses import dataclass

from django.utils import timezone

from reviewqueue.core.locks import require_thread_lock
from reviewqueue.items import badges, recheck
from reviewqueue.items.content import refresh_item
from reviewqueue.items.queries import unfinished_items
from reviewqueue.models import Inbox, Item, Thread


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
    """And under that inbox's rules, policies and badges."""
    require_thread_lock(thread.pk)
    for item in unfinished_items((thread.pk,)):
        if item.inbox_id == thread.inbox_id:
            continue
        Item.objects.filter(pk=item.pk).update(inbox_id=thread.inbox_id, changed_at=timezone.now())
        if item.status == Item.Status.OPEN:
            refresh_item(item.pk, thread.pk)
            item.refresh_from_db()
            recheck.schedule(item)
            badges.pin(item)
