"""Gathers a channel's notices into one message, once they have stopped coming."""

from datetime import datetime, timedelta

from django.db.models import Count, Max, Min, QuerySet
from django.utils import timezone

from reviewqueue.core.locks import row_lock
from reviewqueue.core.transactions import require
from reviewqueue.models import Channel, Message, Notice
from reviewqueue.notifications import audience

# Both waits grow with the number of notices, which is what tells a first sync from a trickle.
# Each is in seconds: to start with, more for each notice, and at most.
QUIET = (3.0, 0.1, 30.0)  # Since the last notice.
HOLD = (30.0, 0.5, 300.0)  # Since the first.


def ripe_channels() -> list[int]:
    """Those that have no message, and whose notices have waited long enough."""
    now, ripe = timezone.now(), []
    waiting = Notice.objects.filter(message=None, noted_at__lte=now)
    if not waiting.exists():
        return []
    idle = Channel.objects.filter(pk__in=waiting.values("channel"), message=None)
    for channel in idle.select_related("person"):
        wanted = _waiting(channel, now)
        settled = waiting.filter(channel=channel, noted_at__lte=now - _wait(QUIET, 0))
        if (unwanted := settled.exclude(pk__in=wanted)).exists():  # Looking takes no write lock.
            unwanted.delete()
        if _is_ripe(wanted, now):
            ripe.append(channel.pk)
    return ripe


def ripe_at(count: int, first: datetime, last: datetime) -> datetime:
    return min(last + _wait(QUIET, count), first + _wait(HOLD, count))


def make_message(channel: Channel) -> Message | None:
    require(row_lock(Channel, channel.pk))
    now = timezone.now()
    wanted = _waiting(channel, now)
    if not _is_ripe(wanted, now):  # Again, since another worker may just have sent them.
        return None
    message = Message.objects.create(channel=channel, made_at=now, due_at=now)
    wanted.update(message=message)
    return message


def _waiting(channel: Channel, now: datetime) -> QuerySet[Notice]:
    return audience.wanted(channel).filter(message=None, noted_at__lte=now)


def _is_ripe(notices: QuerySet[Notice], now: datetime) -> bool:
    span = notices.aggregate(count=Count("pk"), first=Min("noted_at"), last=Max("noted_at"))
    return bool(span["count"]) and now >= ripe_at(**span)


def _wait(rule: tuple[float, float, float], count: int) -> timedelta:
    least, each, most = rule
    return timedelta(seconds=min(least + each * count, most))
