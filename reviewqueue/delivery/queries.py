"""The queries that every delivery runs several times."""

from datetime import datetime
from typing import Any

from django.db.models import Exists, Q, QuerySet

from reviewqueue.db.compiled import compiled_once
from reviewqueue.db.expressions import unindexed
from reviewqueue.items import backlog
from reviewqueue.models import Change, Delivery, Item, Thread


@compiled_once
def unsettled(thread_id: int, now: datetime, with_decisions: bool) -> QuerySet[Delivery, Any]:
    """Each has `expects_effects`: whether any delivery of its thread awaits some."""
    rows = Delivery.objects.filter(thread_id=thread_id, due_at__isnull=False).order_by("pk")
    rows = rows.exclude(Q(state=Delivery.State.WAITING, not_before__gt=now))  # Its time to undo.
    rows = rows.exclude(backlog.awaits(Change.Kind.CLOSE, "item"))
    awaiting = Delivery.objects.filter(thread_id=thread_id, awaits_effects=True)
    rows = rows.annotate(expects_effects=Exists(awaiting))
    return rows.select_related("item", "decision__content") if with_decisions else rows


@compiled_once
def thread(thread_id: int) -> QuerySet[Thread]:
    return Thread.objects.filter(pk=thread_id)


@compiled_once
def item(item_id: int) -> QuerySet[Item]:
    return Item.objects.filter(pk=item_id)


@compiled_once
def in_flight(thread_id: int) -> QuerySet[Delivery, Any]:
    """Their ids and states, oldest first."""
    theirs = Delivery.objects.filter(thread_id=thread_id).alias(at=unindexed("state"))
    flying = theirs.filter(at__in=[each.value for each in Delivery.IN_FLIGHT])
    return flying.order_by("pk").values_list("pk", "state")


@compiled_once
def interrupt_ids(thread_id: int) -> QuerySet[Item, Any]:
    return Item.objects.filter(thread_id=thread_id).values_list("interrupt_id", "position")
