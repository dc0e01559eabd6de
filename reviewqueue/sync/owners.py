from dataclasses import dataclass

from django.utils import timezone

from reviewqueue import audit
from reviewqueue.core.access import WORKER, Actor
from reviewqueue.core.locks import require_thread_lock
from reviewqueue.items import badges, recheck
from reviewqueue.items.content import refresh_item
from reviewqueue.items.headlines import follow_edit
from reviewqueue.items.queries import unfinished_items
from reviewqueue.models import Decision, Inbox, Item, Oversight, Thread
from reviewqueue.policies.approvals import Approvals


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


def bring_items_along(thread: Thread, actor: Actor = WORKER) -> None:
    """And under that inbox's rules, policies and badges."""
    require_thread_lock(thread.pk)
    for item in unfinished_items((thread.pk,)):
        if item.inbox_id == thread.inbox_id:
            continue
        Item.objects.filter(pk=item.pk).update(inbox_id=thread.inbox_id, changed_at=timezone.now())
        _set_approvals_aside(actor, item, thread)
        if item.status == Item.Status.OPEN:
            refresh_item(item.pk, thread.pk)
            item.refresh_from_db()
            follow_edit(item)
            recheck.schedule(item)
            badges.pin(item)


def _set_approvals_aside(actor: Actor, item: Item, thread: Thread) -> None:
    """They were given to be one of several, under policies that no longer apply."""
    # A worker counts afresh. Until then, the queue must not show the old demand.
    Oversight.objects.filter(item=item).update(approvals_needed=0, approvals_given=0)
    if given := [each.pk for each in Approvals.of(item).collected]:
        lapsed = Decision.objects.filter(pk__in=given)
        lapsed.update(outcome=Decision.Outcome.NOT_SENT, unread_outcome=True)
        audit.record(
            "item.approvals_set_aside", actor, item=item, decisions=given, to=thread.inbox.slug
        )
