"""Stops an agent that pushes in a loop. Only a push that would make a new item comes here."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from reviewqueue import audit
from reviewqueue.core.access import Actor, Role
from reviewqueue.core.locks import lock_rows, row_lock
from reviewqueue.core.transactions import require, write_transaction
from reviewqueue.db.expressions import unindexed
from reviewqueue.lib.errors import Refused
from reviewqueue.models import Inbox, Item, PushCount, PushedQuestion
from reviewqueue.notifications import outbox
from reviewqueue.push import rows

Limit = PushCount.Limit

HOUR = timedelta(hours=1)
# An admin may raise the limit, or reviewers make room, at any moment.
LONGEST_RETRY_SECONDS = 30
NOTICE_LASTS = timedelta(days=1)  # After the last refusal. Admins are told once in that time.
RENEWED_AFTER = timedelta(minutes=1)

_WORDS = {Limit.RATE: "new items in an hour", Limit.OPEN: "open items"}


class OverLimit(Refused):
    status = 429

    def __init__(self, inbox: Inbox, limit: Limit, seconds: float = LONGEST_RETRY_SECONDS) -> None:
        self.limit, self.value = limit, getattr(inbox, limit)
        self.retry_after = min(math.ceil(seconds), LONGEST_RETRY_SECONDS)
        super().__init__(
            f"This agent has reached its limit of {self.value:,} {_WORDS[limit]}, so the question "
            f"was not stored. Try again later, or have an admin raise {limit} "
            f"of the inbox “{inbox.slug}”."
        )


def check(inbox: Inbox, asker_id: int, key_digest: str) -> PushCount:
    """Raises OverLimit. Otherwise gives the count as it will be after this push, not saved."""
    now, count = timezone.now(), _count(inbox.pk, asker_id)
    # One that began in the future did so before the clock stepped back.
    if abs(now - count.hour_began_at) >= HOUR:
        count.hour_began_at, count.in_hour = now, 0
    if count.in_hour >= inbox.pushes_per_hour:
        raise OverLimit(inbox, Limit.RATE, (count.hour_began_at + HOUR - now).total_seconds())
    if count.pk is None or count.open_at_most >= inbox.max_open_items:
        count.open_at_most = _open_beside(inbox.pk, asker_id, key_digest)
        # One that replaces an open question adds none, even if the limit has since been lowered.
        if count.open_at_most >= inbox.max_open_items and not _replaces(inbox.pk, key_digest):
            raise OverLimit(inbox, Limit.OPEN)
    count.in_hour += 1
    count.open_at_most += 1
    return count


def take(inbox: Inbox, asker_id: int, key_digest: str) -> None:
    """In the transaction that stores the item, so the limits hold across processes."""
    require(row_lock(Inbox, inbox.pk))
    check(inbox, asker_id, key_digest).save()


@contextmanager
def telling_admins(actor: Actor, inbox: Inbox) -> Iterator[None]:
    """Outside the push's transaction, which a refusal rolls back."""
    try:
        yield
    except OverLimit as refusal:
        assert actor.user_id
        if not _is_told(_count(inbox.pk, actor.user_id), inbox, RENEWED_AFTER):
            _tell(actor, actor.user_id, inbox, refusal)
        raise


@dataclass(frozen=True)
class LimitNotice:
    inbox: Inbox
    count: PushCount

    @property
    def sentence(self) -> str:
        limit = f"{self.count.limit_value:,} {_WORDS[Limit(self.count.limit)]}"
        return (
            f"{self.count.asker.get_username()} has reached its limit of {limit} in "
            f"{self.inbox.name}, so new questions were refused."
        )


def notices(inboxes: Sequence[Inbox]) -> list[LimitNotice]:
    """Each lasts until its limit is changed, or for a day after the last refusal."""
    lately = {each.pk: each for each in inboxes if _is_within(each.limit_reached_at, NOTICE_LASTS)}
    if not lately:
        return []
    counts = PushCount.objects.filter(inbox__in=lately).exclude(refused_at=None)
    return [
        LimitNotice(lately[count.inbox_id], count)
        for count in counts.select_related("asker").order_by("pk")
        if _is_told(count, lately[count.inbox_id], NOTICE_LASTS)
    ]


@write_transaction()
def _tell(actor: Actor, asker_id: int, inbox: Inbox, refusal: OverLimit) -> None:
    lock_rows(row := Inbox.objects.filter(pk=inbox.pk))
    count = _count(inbox.pk, asker_id)
    if count.pk is None:
        count.open_at_most = _open_beside(inbox.pk, asker_id, "")
    if not _is_told(count, inbox, NOTICE_LASTS):
        count.limit, count.limit_value = refusal.limit, refusal.value
        audit.record(
            "inbox.limit_reached",
            actor,
            inbox=inbox,
            limit=refusal.limit.value,
            value=refusal.value,
        )
        # A message lists items, so the agent's newest stands for it.
        theirs = PushedQuestion.objects.filter(Exists(_its_item()), inbox=inbox, asker=asker_id)
        if newest := theirs.defer("posed").order_by("pk").last():
            item = rows.item_of(newest)
            outbox.note(outbox.Occasion.LIMITED, item)
            outbox.note_for(Q(role=Role.ADMIN), outbox.Occasion.LIMITED, item)
    count.refused_at = timezone.now()
    count.save()
    row.update(limit_reached_at=count.refused_at)


def _is_told(count: PushCount, inbox: Inbox, within: timedelta) -> bool:
    """A notice of either limit counts, since an agent in a loop can meet each in turn."""
    return _is_within(count.refused_at, within) and getattr(inbox, count.limit) == count.limit_value


def _is_within(moment: datetime | None, length: timedelta) -> bool:
    return moment is not None and abs(timezone.now() - moment) < length


def _count(inbox_id: int, asker_id: int) -> PushCount:
    found = PushCount.objects.filter(inbox=inbox_id, asker=asker_id).first()
    return found or PushCount(inbox_id=inbox_id, asker_id=asker_id)


def _open_beside(inbox_id: int, asker_id: int, key_digest: str) -> int:
    theirs = _open(inbox_id).filter(asker=asker_id)
    return theirs.exclude(key_digest=key_digest).count()


def _replaces(inbox_id: int, key_digest: str) -> bool:
    return _open(inbox_id).filter(key_digest=key_digest).exists()


def _open(inbox_id: int) -> QuerySet[PushedQuestion]:
    item = _its_item().alias(state=unindexed("status")).filter(state=Item.Status.OPEN.value)
    return PushedQuestion.objects.filter(Exists(item), inbox=inbox_id, waiting=True)


def _its_item() -> QuerySet[Item]:
    """A question that a resumed AG-UI run has just asked has none yet."""
    return Item.objects.filter(thread=OuterRef("thread"), interrupt_id=OuterRef("interrupt_id"))
