"""The queries that run for each item that is stored, shown or decided."""

from typing import Any

from django.db.models import QuerySet

from reviewqueue.db.compiled import compiled_once
from reviewqueue.db.expressions import among, unindexed
from reviewqueue.models import (
    AuditEvent,
    Badge,
    Delivery,
    Inbox,
    Item,
    PendingItem,
    Workflow,
)


@compiled_once
def whole_item(item_id: int) -> QuerySet[Item]:
    return Item.objects.select_related("inbox", "thread", "content").filter(pk=item_id)


@compiled_once
def pending(item_id: int) -> QuerySet[PendingItem]:
    return PendingItem.objects.filter(item=item_id).select_related("change").order_by("pk")


@compiled_once
def badges_of(ids: tuple[int, ...]) -> QuerySet[Badge]:
    return Badge.objects.filter(item_id__in=among(ids)).exclude(item__title=Item.BEING_MASKED)


@compiled_once
def workflow_definition(inbox_id: int) -> QuerySet[Workflow, str]:
    return Workflow.objects.filter(pk=inbox_id).values_list("definition", flat=True)


@compiled_once
def settings_and_rules(inbox_id: int) -> QuerySet[Inbox, Any]:
    rows = Inbox.objects.filter(pk=inbox_id).order_by("rules__id")
    return rows.values_list("send_strings", "masking", "action_views", "rules__definition")


@compiled_once
def copies(thread_id: int, checkpoint_id: str) -> QuerySet[Delivery]:
    return Delivery.objects.filter(thread_id=thread_id, copy_id=checkpoint_id).order_by("pk")


@compiled_once
def unfinished_items(thread_ids: tuple[int, ...]) -> QuerySet[Item]:
    theirs = Item.objects.filter(thread_id__in=among(thread_ids)).order_by(unindexed("pk"))
    return theirs.alias(state=unindexed("status")).filter(
        state__in=[s.value for s in Item.UNFINISHED]
    )


@compiled_once
def comments(item_id: int) -> QuerySet[AuditEvent]:
    events = AuditEvent.objects.filter(item=item_id).alias(what=unindexed("kind"))
    return events.filter(what="item.commented").select_related("content").order_by("pk")
