"""Notes what channels are to be told. A worker tells them later."""

from datetime import datetime
from enum import StrEnum

from django.db.models import Q
from django.utils import timezone

from reviewqueue.core import access, delegates
from reviewqueue.db import execute_prepared
from reviewqueue.models import Absence, Channel, Decision, Handling, Item, Notice
from reviewqueue.notifications import digests


class Occasion(StrEnum):
    NEW = "new"
    ASSIGNED = "assigned"
    OVERDUE = "overdue"
    FAILED = "failed"
    DECIDED = "decided"
    TURN = "turn"
    UNCOVERED = "uncovered"  # Its assignee is away, and no delegate may decide it.
    LIMITED = "limited"  # Its agent has reached a limit, and this is that agent's newest item.


# What a new channel is told, unless its admin chooses otherwise.
USUAL = (
    Occasion.NEW,
    Occasion.ASSIGNED,
    Occasion.OVERDUE,
    Occasion.UNCOVERED,
    Occasion.FAILED,
    Occasion.LIMITED,
)
FOR_INBOXES = (*USUAL, Occasion.DECIDED)
FOR_PEOPLE = (
    Occasion.ASSIGNED,
    Occasion.TURN,
    Occasion.OVERDUE,
    Occasion.UNCOVERED,
    Occasion.FAILED,
    Occasion.LIMITED,
)


# One statement, since it runs for every item, and the ORM takes far longer to build it than the
# database does to find that an inbox has no channels.
_NOTE = """
    INSERT INTO reviewqueue_notice (channel_id, item_id, occasion, decision_id, noted_at)
    SELECT id, %s, %s, %s, %s FROM reviewqueue_channel
    WHERE inbox_id = %s AND removed_at IS NULL AND occasions LIKE %s
"""


def note(
    occasion: Occasion,
    item: Item,
    decision_id: int | None = None,
    not_before: datetime | None = None,
) -> None:
    """In the transaction that makes the change, so that neither happens without the other."""
    at, like = not_before or timezone.now(), f"%{occasion}%"
    execute_prepared(_NOTE, item.pk, occasion.value, decision_id, at, item.inbox_id, like)


def note_for(people: Q, occasion: Occasion, item: Item) -> None:
    """For the own channels of those users, if they may decide the item and asked to be told."""
    own = Channel.objects.filter(inbox=None, removed_at=None, occasions__contains=occasion)
    if not (listening := list(own)):
        return
    told = _told(people, occasion, item)
    Notice.objects.bulk_create(
        Notice(
            channel=channel,
            item=item,
            occasion=occasion,
            noted_at=digests.next_time(channel),
            in_place_of_id=told[channel.person_id],
        )
        for channel in listening
        if channel.person_id in told
    )


def _told(people: Q, occasion: Occasion, item: Item) -> dict[int | None, int | None]:
    """Each user to tell, and the absent one whom they stand in for, if that is why."""
    concerned = access.deciders(item.inbox).filter(people)
    told: dict[int | None, int | None] = dict.fromkeys(concerned.values_list("pk", flat=True))
    for away in concerned.filter(absence__in=Absence.objects.current()).distinct():
        delegate = delegates.stand_in(away, item)
        # A turn cannot be passed to someone whose approval would not count.
        if delegate and (delegate.pk in told or occasion != Occasion.TURN):
            del told[away.pk]
            told.setdefault(delegate.pk, away.pk)
    return told


def note_bad_outcome(decision: Decision) -> None:
    """For its author, and for those whose approvals it carried."""
    given = Decision.objects.filter(Q(pk=decision.pk) | Q(completed_by=decision))
    note_for(Q(pk__in=given.values("user_id")), Occasion.FAILED, decision.item)


def holders(handling: Handling) -> Q:
    """The users who have the item under Mine. If nobody has, the condition is empty."""
    people = [*filter(None, [handling.assignee_id, handling.claimer_id])]
    groups = [*filter(None, [handling.group_id, handling.kept_for_id])]
    return Q(pk__in=people) | Q(review_groups__in=groups) if people or groups else Q()
