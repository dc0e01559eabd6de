"""The queries that every decision runs, and the one that looks for timers."""

from datetime import datetime
from typing import Any

from django.db.models import QuerySet

from reviewqueue.db.compiled import Limit, compiled_once
from reviewqueue.models import Decision, Delivery, Oversight


@compiled_once
def thread_changes(thread_id: int) -> QuerySet[Decision]:
    live = Decision.objects.filter(
        deliveries__thread=thread_id, deliveries__state__in=Delivery.LIVE
    )
    return live.exclude(action=Decision.Action.ANSWER)


@compiled_once
def timers_due(now: datetime, most: Limit) -> QuerySet[Oversight, Any]:
    """The latest, or a deadline would wait behind every item that a changed policy has woken."""
    due = Oversight.objects.filter(wake_at__lte=now).order_by("-wake_at")
    return due.values_list("item_id", "item__thread_id")[:most]
