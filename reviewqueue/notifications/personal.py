"""What each person has chosen to be told, and how. Each way is a channel of their own."""

from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass, field
from enum import StrEnum
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from reviewqueue import audit
from reviewqueue.core.access import Actor
from reviewqueue.core.locks import lock_configuration, lock_rows
from reviewqueue.core.transactions import write_transaction
from reviewqueue.lib import time_zones
from reviewqueue.lib.errors import Invalid
from reviewqueue.models import Channel, Message, Notice
from reviewqueue.notifications import digests, sending
from reviewqueue.notifications.outbox import FOR_PEOPLE
from reviewqueue.notifications.ways import WAYS


class Pace(StrEnum):
    OFF = "off"
    AT_ONCE = "at_once"
    DAILY = "daily"


@dataclass(frozen=True)
class Choices:
    paces: Mapping[str, str] = field(default_factory=dict)  # By way. One that is left out is off.
    occasions: Collection[str] = FOR_PEOPLE
    digest_hour: int = 8
    time_zone: str = "UTC"


def channels_of(user: Any) -> QuerySet[Channel]:
    return Channel.objects.filter(person=user, way__in=list(WAYS)).order_by("pk")


def choices_of(user: Any) -> Choices:
    own = list(channels_of(user))
    paces = dict.fromkeys(WAYS, Pace.OFF.value) | {each.way: _pace(each).value for each in own}
    if not own:
        return Choices(paces, [each.value for each in FOR_PEOPLE])
    return Choices(paces, own[0].occasions.split(), own[0].digest_hour, own[0].time_zone)


@write_transaction()
def choose(actor: Actor, user: Any, given: Choices) -> None:
    lock_configuration()
    lock_rows(channels_of(user))
    before = choices_of(user)
    occasions = " ".join(each for each in FOR_PEOPLE if each in given.occasions)
    zone = _zone_named(given.time_zone)
    for name, way in WAYS.items():
        pace = Pace(given.paces.get(name, Pace.OFF))
        if pace != Pace.OFF and (obstacle := way.obstacle(user)):
            raise Invalid(obstacle, f"by_{name}")
        if pace != Pace.OFF and not occasions:
            raise Invalid("Choose at least one thing to be told of.", "occasions")
        values = {
            "occasions": occasions,
            "is_digest": pace == Pace.DAILY,
            "digest_hour": given.digest_hour,
            "time_zone": zone,
            "removed_at": None,
        }
        channel, _ = Channel.objects.update_or_create(values, person=user, way=name)
        if pace == Pace.OFF:
            _turn_off([channel.pk])
            continue
        channel.notices.exclude(occasion__in=occasions.split()).delete()
        held = channel.notices.filter(noted_at__gt=timezone.now())
        held.update(noted_at=digests.next_time(channel))
        sending.retry_now(channel)
    if (after := choices_of(user)) != before:
        audit.record("user.notifications_changed", actor, user=user.username, **asdict(after))


@write_transaction()
def turn_off(user: Any, way: str = "") -> None:
    """That way, or all. For a change that is on the record itself, such as the end of access."""
    lock_configuration()
    _turn_off(lock_rows(channels_of(user).filter(way=way) if way else channels_of(user)))


def _turn_off(channel_ids: list[int]) -> None:
    off = {"removed_at": timezone.now(), "failure": "", "given_up_at": None}
    Channel.objects.filter(pk__in=channel_ids).update(**off)
    Notice.objects.filter(channel__in=channel_ids).delete()
    Message.objects.filter(channel__in=channel_ids).delete()


def _pace(channel: Channel) -> Pace:
    return Pace.OFF if channel.removed_at else Pace.DAILY if channel.is_digest else Pace.AT_ONCE


def _zone_named(typed: str) -> str:
    if zone := time_zones.find(typed):
        return zone.key
    raise Invalid(time_zones.UNKNOWN, "time_zone")
