"""The queries for access and locks, which every page and decision runs."""

from typing import Any

from django.contrib.auth import get_user_model
from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Lower

from reviewqueue.core.related import with_related
from reviewqueue.core.roles import Role
from reviewqueue.db.compiled import compiled_once
from reviewqueue.models import Inbox, Item, Membership, Thread


@compiled_once
def locked_thread(thread_id: int) -> QuerySet[Thread]:
    """Only for locks.lock_thread, which holds the order of locks."""
    return Thread.objects.select_for_update(no_key=True).filter(pk=thread_id)


@compiled_once
def item(item_id: int, user_id: int, whole: bool) -> QuerySet[Any]:
    """With the user's rights to it. Unless `whole`, without the bulk of its content."""
    reviews = Membership.objects.filter(user=user_id, role=Membership.Role.REVIEWER)
    user = get_user_model().objects.filter(pk=user_id, is_active=True)
    found = with_related(Item.objects.filter(pk=item_id), user_id).annotate(
        is_reviewer=Exists(reviews.filter(inbox=OuterRef("inbox_id"))),
        present_role=Subquery(user.values("role")),
    )
    bulky = ("payload", "response_schema", "masks", "question", "rendered", "views")
    joined: QuerySet[Any] = found.select_related("inbox", "thread", "content", "handling")
    return joined if whole else joined.defer(*(f"content__{name}" for name in bulky))


@compiled_once
def live_inboxes(member: int | None) -> QuerySet[Inbox]:
    live = visible(member).filter(removed_at=None)
    return live.select_related("sync").order_by(Lower("name"), "pk")


def deciders_in(inbox_ids: Any) -> QuerySet[Any]:
    members = Membership.objects.filter(inbox__in=inbox_ids, role=Membership.Role.REVIEWER)
    reviewers = Q(role=Role.REVIEWER, pk__in=members.values("user_id"))
    users = get_user_model().objects.filter(Q(role=Role.ADMIN) | reviewers, is_active=True)
    return users.order_by("username")


def visible(member: int | None) -> QuerySet[Inbox]:
    return Inbox.objects.all() if member is None else joined(member, Membership.Role.REVIEWER)


def joined(user_id: int, role: Membership.Role) -> QuerySet[Inbox]:
    return Inbox.objects.filter(memberships__user_id=user_id, memberships__role=role)
