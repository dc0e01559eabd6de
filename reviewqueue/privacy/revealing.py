"""Seeing an item's real values. The audit event is itself the permit, so none goes unrecorded."""

from collections.abc import Iterable
from datetime import timedelta

from django.utils import timezone

from reviewqueue import audit
from reviewqueue.core import access
from reviewqueue.core.access import Actor
from reviewqueue.core.transactions import write_transaction
from reviewqueue.lib.errors import Conflict, Forbidden
from reviewqueue.models import AuditEvent, Inbox, Item, Privacy

MINUTES = 10
REVEALED = "item.revealed"


def may_reveal(actor: Actor, inbox: Inbox) -> bool:
    return access.may_decide(actor, inbox) and is_allowed(inbox)


def require_right(actor: Actor, inbox: Inbox) -> None:
    if not access.may_decide(actor, inbox):
        raise Forbidden("Only those who can decide this item can reveal its personal data.")
    if not is_allowed(inbox):
        raise Forbidden("This inbox does not let anyone reveal personal data. Ask an admin.")


def reveal(actor: Actor, item_id: int) -> Item:
    item = access.find_item(actor, item_id)
    require_right(actor, item.inbox)
    if item.erased_at:
        raise Conflict("This item has been erased, so there is nothing to reveal.")
    if not item.inbox.masking:
        raise Conflict("This inbox masks nothing, so there is nothing to reveal.")
    with write_transaction():
        audit.record(REVEALED, actor, item=item)
    return item


def is_revealed(actor: Actor, item: Item) -> bool:
    """Whether this person revealed it a short while ago, on the record, and still may."""
    return item.pk in revealed_among(actor, [item])


def revealed_among(actor: Actor, items: Iterable[Item]) -> set[int]:
    inboxes = {item.pk: item.inbox for item in items if item.inbox.masking}
    if not inboxes:
        return set()
    since = timezone.now() - timedelta(minutes=MINUTES)
    events = AuditEvent.objects.filter(
        kind=REVEALED, actor=actor.name, item__in=list(inboxes), at__gt=since
    )
    revealed = set(events.values_list("item_id", flat=True))
    allowed = {inbox for inbox in {inboxes[pk] for pk in revealed} if may_reveal(actor, inbox)}
    return {pk for pk in revealed if inboxes[pk] in allowed}


def is_allowed(inbox: Inbox) -> bool:
    return not Privacy.objects.filter(inbox=inbox, allow_reveal=False).exists()
