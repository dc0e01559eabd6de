"""Which notices are still to be told, by what is true now and who may know it."""

from typing import Any

from django.db.models import BigIntegerField, Exists, F, OuterRef, Q, QuerySet
from django.db.models.functions import Coalesce

from reviewqueue.core import access
from reviewqueue.core.access import Actor
from reviewqueue.models import Channel, Decision, Group, Handling, Inbox, Item, Notice
from reviewqueue.notifications.outbox import Occasion

Outcome = Decision.Outcome

_OPEN = Q(item__status=Item.Status.OPEN)
_OVERDUE = Q(occasion=Occasion.OVERDUE)  # It was missed, even if a default answer has followed.
_LIMITED = Q(occasion=Occasion.LIMITED)
_UNCOVERED = Q(
    _OPEN,
    occasion=Occasion.UNCOVERED,
    item__handling__covering_for__isnull=False,
    item__handling__assignee=None,
)
_STILL_TRUE = (
    Q(_OPEN, occasion__in=[Occasion.NEW, Occasion.ASSIGNED])
    | Q(occasion=Occasion.FAILED, item__status__in=[Item.Status.FAILED, Item.Status.UNKNOWN])
    | Q(occasion=Occasion.FAILED, item__flagged=True)
    | Q(~Q(decision__outcome=Outcome.NOT_SENT), occasion=Occasion.DECIDED)
    | _OVERDUE
    | _UNCOVERED
    | _LIMITED
)
_THEIRS = (
    Q(channel__only_assigned=False)
    | Q(item__handling__assignee=F("channel__assignee"))
    | Q(item__handling__group=F("channel__group"))
)
_OF_INBOXES = _STILL_TRUE & _THEIRS & Q(channel__removed_at=None, item__inbox=F("channel__inbox"))
_WENT_WRONG = (
    Q(outcome__in=[Outcome.FAILED, Outcome.UNKNOWN], item__status__in=Item.UNFINISHED)
    | Q(item__flagged=True)
    | Q(unread_outcome=True)
)


def wanted(channel: Channel) -> QuerySet[Notice]:
    if channel.person is None:
        return channel.notices.filter(_OF_INBOXES)
    whose = Coalesce("in_place_of", channel.person.pk, output_field=BigIntegerField())
    return channel.notices.annotate(whose=whose).filter(_of_person(channel.person))


def _of_person(user: Any) -> Q:
    whose, groups = OuterRef("whose"), Group.objects.filter(members=user)
    theirs = Q(assignee=whose) | Q(group__members=whose) | Q(kept_for__members=whose)
    holds = Exists(Handling.objects.filter(theirs, item=OuterRef("item")))
    answers = Decision.objects.filter(item=OuterRef("item"), user=whose)
    is_next = Q(item__oversight__turn__in=groups.values("name")) | Q(
        item__oversight__turn="", item__oversight__approvals_given__gt=0
    )
    has_approved = Exists(answers.filter(outcome=Outcome.COLLECTING))
    return Q(item__inbox__in=_decides_in(user), channel__removed_at=None) & (
        Q(_OPEN, holds, occasion=Occasion.ASSIGNED)
        | Q(_OPEN, is_next, ~has_approved, occasion=Occasion.TURN)
        | Q(Exists(answers.filter(_WENT_WRONG)), occasion=Occasion.FAILED)
        | _OVERDUE
        | _UNCOVERED
        | _LIMITED
    )


def _decides_in(user: Any) -> QuerySet[Inbox]:
    if not user.is_active or user.role == access.Role.AUDITOR:
        return Inbox.objects.none()
    return access.visible_inboxes(Actor.of(user, "worker")).filter(removed_at=None)
