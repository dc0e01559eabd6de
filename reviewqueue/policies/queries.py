"""The queries that run for each item that is stored, shown or decided."""

from typing import Any

from django.db.models import QuerySet

from reviewqueue.core import access
from reviewqueue.db.compiled import compiled_once
from reviewqueue.db.expressions import among, unindexed
from reviewqueue.models import Decision, Inbox, Policy


@compiled_once
def approvers(inbox_id: int, user_ids: tuple[int, ...]) -> QuerySet[Any, Any]:
    users = access.deciders(Inbox(pk=inbox_id)).filter(pk__in=among(user_ids))
    return users.values_list("pk", "username", "review_groups__name")


@compiled_once
def collecting(item_ids: tuple[int, ...]) -> QuerySet[Decision]:
    theirs = Decision.objects.filter(item__in=among(item_ids)).alias(state=unindexed("outcome"))
    return (
        theirs.filter(state=Decision.Outcome.COLLECTING.value)
        .select_related("content")
        .order_by("pk")
    )


@compiled_once
def policies_of(inbox_id: int) -> QuerySet[Policy]:
    return Policy.objects.filter(inbox_id=inbox_id)


@compiled_once
def deciders_and_groups(inbox_id: int) -> QuerySet[Any, Any]:
    return access.deciders(Inbox(pk=inbox_id)).values_list("username", "review_groups__name")
