"""An inbox's working hours as JSON, checked once, and the time that a deadline counts in them."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from functools import lru_cache
from itertools import count
from typing import Annotated
from zoneinfo import ZoneInfo

from pydantic import PlainValidator

from reviewqueue.lib import time_zones
from reviewqueue.lib.jsontext import Json, JsonObject
from reviewqueue.models import WorkingHours
from reviewqueue.questions.parsing import Fault, JsonModel, list_of, parse
from reviewqueue.questions.wording import shown

DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
MOST_SPANS, MOST_HOLIDAYS = 6, 1000
_DAY, _HOUR = timedelta(days=1), timedelta(hours=1)
_CLOCK = r"([01]?[0-9]|2[0-3]|24(?=:00)):([0-5][0-9])"
_SPAN = re.compile(rf"{_CLOCK}\s*[-\N{{EN DASH}}]\s*{_CLOCK}")


@dataclass(frozen=True, order=True)
class Span:
    """In local time, from the midnight that begins its day. It may end on the next day."""

    start: timedelta
    end: timedelta

    def __str__(self) -> str:
        return f"{_clock(self.start)}-{_clock(self.end - _DAY if self.end > _DAY else self.end)}"


Week = tuple[tuple[Span, ...], ...]  # Monday first.


def _zone(given: Json) -> ZoneInfo:
    if isinstance(given, str) and (zone := time_zones.find(given)):
        return zone
    raise Fault("must name a time zone, such as Europe/Berlin, America/New_York or UTC")


def _week(given: Json) -> Week:
    if not isinstance(given, dict):
        raise Fault('must give each working day its hours, as in {"monday": ["09:00-17:00"]}')
    if unknown := [key for key in given if key not in DAYS]:
        raise Fault(", ".join(DAYS), unknown[0], unknown=True)
    week = tuple(_spans(given.get(day, []), day) for day in DAYS)
    # With less, the longest deadline would lie beyond the calendar.
    if not any(span.end - span.start >= _HOUR for spans in week for span in spans):
        raise Fault("must have at least one whole working hour")
    return week


def _spans(given: Json, day: str) -> tuple[Span, ...]:
    if not isinstance(given, list) or len(given) > MOST_SPANS:
        raise Fault(f"must list at most {MOST_SPANS} spans, such as 09:00-17:00", day)
    spans = set()
    for each in given:
        if not (found := _SPAN.fullmatch(each.strip()) if isinstance(each, str) else None):
            raise Fault(f"holds {shown(each)}, which is not a span such as 09:00-17:00", day)
        start, end = (timedelta(hours=int(found[n]), minutes=int(found[n + 1])) for n in (1, 3))
        if start in (end, _DAY):
            raise Fault(f"holds {shown(each)}. For a whole day, write 00:00-24:00", day)
        spans.add(Span(start, end if end > start else end + _DAY))
    return tuple(sorted(spans))


def _dates(listed: list[Json]) -> frozenset[date]:
    found = set()
    for each in listed:
        try:
            found.add(date.fromisoformat(each.strip() if isinstance(each, str) else ""))
        except ValueError:
            raise Fault(f"holds {shown(each)}, which is not a date such as 2030-12-25") from None
    return frozenset(found)


@dataclass(frozen=True)
class Schedule(JsonModel):
    time_zone: Annotated[ZoneInfo, PlainValidator(_zone)]
    week: Annotated[Week, PlainValidator(_week)]
    holidays: Annotated[
        frozenset[date], PlainValidator(_dates), list_of(MOST_HOLIDAYS, "dates")
    ] = frozenset()

    def to_json(self) -> JsonObject:
        days = zip(DAYS, self.week, strict=True)
        return {
            "time_zone": self.time_zone.key,
            "week": {day: [str(span) for span in spans] for day, spans in days if spans},
            "holidays": [day.isoformat() for day in sorted(self.holidays)],
        }

    def after(self, start: datetime, length: timedelta) -> datetime:
        """When that much working time has gone by. It counts real hours when the clocks change."""
        at, left, spans = start.astimezone(UTC), length, self._spans_from(start)
        while left:
            opens, closes = next(spans)
            if closes > (begin := max(at, opens)):
                at = min(begin + left, closes)
                left -= at - begin
        return at

    def _spans_from(self, start: datetime) -> Iterator[tuple[datetime, datetime]]:
        """In UTC, since Python compares and subtracts times of one zone by the wall clock."""
        first = start.astimezone(self.time_zone).date() - _DAY  # A span can pass midnight.
        for day in (first + timedelta(days=n) for n in count()):
            midnight = datetime.combine(day, time(), self.time_zone)
            for span in () if day in self.holidays else self.week[day.weekday()]:
                yield (midnight + span.start).astimezone(UTC), (midnight + span.end).astimezone(UTC)


def parse_schedule(given: Json) -> Schedule:
    return parse(Schedule, given, "schedule")


def schedule_of(inbox_id: int) -> Schedule | None:
    stored = WorkingHours.objects.filter(inbox=inbox_id).first()
    return _parsed(stored.definition) if stored else None


@lru_cache(maxsize=256)
def _parsed(definition: str) -> Schedule:
    return parse_schedule(json.loads(definition))


def _clock(since_midnight: timedelta) -> str:
    return "{:02}:{:02}".format(*divmod(since_midnight // timedelta(minutes=1), 60))
