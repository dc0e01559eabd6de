"""Puts an item that has moved under its new inbox's rules, policies and badges."""

from reviewqueue import audit
from reviewqueue.core.access import Actor
from reviewqueue.items import badges, recheck
from reviewqueue.items.content import refresh_item
from reviewqueue.items.headlines import follow_edit
from reviewqueue.models import Decision, Item, Oversight
from reviewqueue.policies.approvals import Approvals


def apply_new_inbox(actor: Actor, item: Item) -> None:
    """Under its thread's lock."""
    set_approvals_aside(actor, item)
    if item.status == Item.Status.OPEN:
        refresh_item(item.pk, item.thread_id)
        item.refresh_from_db()
        follow_edit(item)
        recheck.schedule(item)
        badges.store(item)


def set_approvals_aside(actor: Actor, item: Item) -> None:
    """Approvals that wait for more were given under the old inbox's policies."""
    # Until they are counted again, the queue must not show the old inbox's numbers.
    Oversight.objects.filter(item=item).update(approvals_needed=0, approvals_given=0)
    if given := [each.pk for each in Approvals.of(item).collected]:
        lapsed = Decision.objects.filter(pk__in=given)
        lapsed.update(outcome=Decision.Outcome.NOT_SENT, unread_outcome=True)
        audit.record(
            "item.approvals_set_aside", actor, item=item, decisions=given, to=item.inbox.slug
        )
