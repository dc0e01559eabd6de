"""Gathers a channel's notices into one message, once they have stopped coming."""

from datetime import datetime, timedelta

from django.db.models import Count, F, Max, Min, Q, QuerySet
from django.utils import timezone

from reviewqueue.core.locks import row_lock
from reviewqueue.core.transactions import require
from reviewqueue.models import Channel, Item, Message, Notice
from reviewqueue.notifications.outbox import Occasion

# Both waits grow with the number of notices, which is what tells a first sync from a trickle.
# Each is in seconds: to start with, more for each notice, and at most.
QUIET = (3.0, 0.1, 30.0)  # Since the last notice.
HOLD = (30.0, 0.5, 300.0)  # Since the first.

_STILL_TRUE = (
    Q(occasion__in=[Occasion.NEW, Occasion.ASSIGNED], item__status=Item.Status.OPEN)
    | Q(occasion=Occasion.FAILED, item__status__in=[Item.Status.FAILED, Item.Status.UNKNOWN])
    | Q(occasion=Occasion.FAILED, item__flagged=True)
    | Q(occasion=Occasion.OVERDUE)  # It was missed, even if a default answer has followed.
)
_THEIRS = (
    Q(channel__only_assigned=False)
    | Q(item__handling__assignee=F("channel__assignee"))
    | Q(item__handling__group=F("channel__group"))
)
_WANTED = _STILL_TRUE & _THEIRS & Q(channel__removed_at=None, item__inbox=F("channel__inbox"))


def ripe_channels() -> list[int]:
    """Those that have no message, and whose notices have waited long enough."""
    waiting = Notice.objects.filter(message=None)
    if not waiting.exists():
        return []
    now, waiting = timezone.now(), waiting.filter(channel__message=None)
    _drop_unwanted(waiting.filter(noted_at__lte=now - _wait(QUIET, 0)))
    groups = waiting.filter(_WANTED).values_list("channel")
    spans = groups.annotate(count=Count("pk"), first=Min("noted_at"), last=Max("noted_at"))
    return [channel_id for channel_id, *span in spans if now >= ripe_at(*span)]


def ripe_at(count: int, first: datetime, last: datetime) -> datetime:
    return min(last + _wait(QUIET, count), first + _wait(HOLD, count))


def make_message(channel_id: int) -> Message | None:
    require(row_lock(Channel, channel_id))
    wanted = Notice.objects.filter(_WANTED, channel_id=channel_id, message=None)
    span = wanted.aggregate(count=Count("pk"), first=Min("noted_at"), last=Max("noted_at"))
    now = timezone.now()
    # Again, since another worker may just have sent those that were ripe.
    if not span["count"] or now < ripe_at(**span):
        return None
    message = Message.objects.create(channel_id=channel_id, made_at=now, due_at=now)
    wanted.update(message=message)
    return message


def _wait(rule: tuple[float, float, float], count: int) -> timedelta:
    least, each, most = rule
    return timedelta(seconds=min(least + each * count, most))


def _drop_unwanted(notices: QuerySet[Notice]) -> None:
    unwanted = notices.exclude(pk__in=notices.filter(_WANTED))
    if unwanted.exists():  # Looking takes no write lock.
        unwanted.delete()
