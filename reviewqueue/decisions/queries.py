"""The queries that every decision runs."""

from django.db.models import QuerySet

from reviewqueue.db.compiled import compiled_once
from reviewqueue.models import Decision, Delivery


@compiled_once
def thread_changes(thread_id: int) -> QuerySet[Decision]:
    live = Decision.objects.filter(
        deliveries__thread=thread_id, deliveries__state__in=Delivery.LIVE
    )
    return live.exclude(action=Decision.Action.ANSWER)
