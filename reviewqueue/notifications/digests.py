"""When a person's notices are due."""

from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo

from django.utils import timezone

from reviewqueue.models import Channel


def next_time(channel: Channel) -> datetime:
    """Now, or for a digest, when its person's clock next strikes its hour."""
    now = timezone.now()
    if not channel.is_digest:
        return now
    zone = ZoneInfo(channel.time_zone)
    days = (now.astimezone(zone).date() + timedelta(days=ahead) for ahead in range(3))
    # In UTC, since times of one zone compare by the wall clock, which repeats an hour each year.
    times = (datetime.combine(day, time(channel.digest_hour), zone).astimezone(UTC) for day in days)
    return next(each for each in times if each > now)
