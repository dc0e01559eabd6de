"""The queries that every page or item's pane runs."""

from datetime import datetime
from typing import Any

from django.contrib.auth import get_user_model
from django.db.models import Exists, F, OuterRef, Q, QuerySet

from reviewqueue.core.queries import deciders_in
from reviewqueue.db.compiled import compiled_once
from reviewqueue.db.expressions import among, unindexed
from reviewqueue.models import Badge, Change, Decision, Heartbeat, Item, PendingItem, SavedView


@compiled_once
def decisions(item_id: int) -> QuerySet[Decision]:
    return (
        Decision.objects.filter(item=item_id)
        .select_related("content", "completed_by")
        .order_by("-pk")
    )


@compiled_once
def assignees(inbox_ids: tuple[int, ...]) -> QuerySet[Any, str]:
    return deciders_in(among(inbox_ids)).values_list("username", flat=True)


@compiled_once
def progress(item_id: int) -> QuerySet[Item, Any]:
    """A row for each decision and delivery, or one for a flagged item. The cause comes last."""
    item = Item.objects.filter(Q(decisions__isnull=False) | Q(flagged=True), pk=item_id)
    return item.order_by("decisions__pk", "decisions__deliveries__pk").values_list(
        "flagged",
        "decisions__pk",
        "decisions__outcome",
        "decisions__effects_content",
        "decisions__deliveries__state",
        "decisions__deliveries__cause",
    )


@compiled_once
def unread_outcomes(user_id: int, inbox_ids: tuple[int, ...]) -> QuerySet[Decision]:
    theirs = Decision.objects.filter(user_id=user_id, unread_outcome=True)
    visible = theirs.alias(box=unindexed("item__inbox_id")).filter(box__in=among(inbox_ids))
    return visible.select_related("item").order_by(unindexed("pk"))[:3]


@compiled_once
def surroundings(
    user_id: int, inbox_ids: tuple[int, ...] | None, earliest: datetime, latest: datetime
) -> QuerySet[Any, Any]:
    """One row of flags, so that a page skips the queries that would find nothing.

    `inbox_ids` is None for someone who sees every inbox. The times bound a live heartbeat.
    """
    user = get_user_model().objects.filter(pk=user_id)
    changes = Change.objects.filter(Exists(PendingItem.objects.filter(change=OuterRef("pk"))))
    if inbox_ids is not None:
        changes = changes.filter(inbox_id__in=among(inbox_ids))
    return user.values(
        has_worker=Exists(Heartbeat.objects.filter(seen_at__range=(earliest, latest))),
        has_bad_news=Exists(Decision.objects.filter(user_id=user_id, unread_outcome=True)),
        has_saved_views=Exists(SavedView.objects.filter(user_id=user_id)),
        has_badges=Exists(Badge.objects.all()),
        has_changes=Exists(changes),
    )


@compiled_once
def saved_views(user_id: int) -> QuerySet[SavedView]:
    return SavedView.objects.filter(user_id=user_id)


@compiled_once
def rows(ids: tuple[int, ...]) -> QuerySet[Item, Any]:
    return Item.objects.filter(pk__in=among(ids)).values(
        "id",
        "inbox_id",
        "status",
        "title",
        "asked_headline",
        "summary",
        "edited_headline",
        "edited_summary",
        "asked_at",
        "priority",
        "repeated",
        "copied",
        "repeat_of",
        "contradicted",
        "flagged",
        graph=F("thread__graph"),
        due_at=F("oversight__due_at"),
        needed=F("oversight__approvals_needed"),
        given=F("oversight__approvals_given"),
        assignee=F("handling__assignee__username"),
        group=F("handling__group__name"),
        claimer=F("handling__claimer__username"),
        claimed_until=F("handling__claimed_until"),
        snoozed_until=F("handling__snoozed_until"),
    )
