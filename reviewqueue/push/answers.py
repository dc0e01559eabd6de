"""What an agent may learn of its own item. It sees an answer only once that is final."""

from reviewqueue.core.access import Actor
from reviewqueue.items.status import UNFINISHED
from reviewqueue.lib.errors import NotFound, Refused
from reviewqueue.lib.jsontext import JsonObject
from reviewqueue.models import Delivery, Inbox, Item, PushedQuestion
from reviewqueue.push import rows


class Erased(Refused):
    status = 410


def find(actor: Actor, inbox: Inbox, item_id: int) -> tuple[PushedQuestion, Item]:
    items = Item.objects.select_related("inbox", "thread")
    item = items.filter(pk=item_id, inbox=inbox).first()
    row = rows.of_item(item).defer("posed").first() if item else None
    if not (item and row and (actor.is_admin or row.asker_id == actor.user_id)):
        raise NotFound(f"There is no item {item_id} of yours in the inbox “{inbox.slug}”.")
    return row, item


def final_answer(item: Item) -> JsonObject:
    """`resume`, unmasked, and `decided_by`. Nothing, until the item is delivered."""
    if item.status != Item.Status.DELIVERED:
        return {}
    delivered = item.deliveries.select_related("decision__content")
    decision = delivered.get(state=Delivery.State.DELIVERED).decision
    words = decision.content.read()
    if "resume" not in words:
        raise Erased(f"Item {item.pk} was answered, but its answer has since been erased.")
    return {"resume": words["resume"], "decided_by": decision.actor}


def finished_among(item_ids: list[int]) -> list[int]:
    items = Item.objects.filter(pk__in=item_ids).exclude(status__in=UNFINISHED)
    return list(items.values_list("pk", flat=True))
