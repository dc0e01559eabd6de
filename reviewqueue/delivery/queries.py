"""The queries that every delivery runs several times."""

from datetime import datetime
from typing import Any

from django.db.models import Exists, Q, QuerySet

from reviewqueue.db.compiled import compiled_once
from reviewqueue.models import Delivery


@compiled_once
def unsettled(thread_id: int, now: datetime, with_decisions: bool) -> QuerySet[Delivery, Any]:
    """Each has `expects_effects`: whether any delivery of its thread awaits some."""
    rows = Delivery.objects.filter(thread_id=thread_id, due_at__isnull=False).order_by("pk")
    rows = rows.exclude(Q(state=Delivery.State.WAITING, not_before__gt=now))  # Its time to undo.
    awaiting = Delivery.objects.filter(thread_id=thread_id, awaits_effects=True)
    rows = rows.annotate(expects_effects=Exists(awaiting))
    return rows.select_related("item", "decision__content") if with_decisions else rows
