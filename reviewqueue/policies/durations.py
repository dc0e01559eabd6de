"""Lengths of time, as admins write them and as pages say them."""

import re
from datetime import timedelta

LONGEST = timedelta(days=365)
_UNITS = {"d": (86_400, "day"), "h": (3_600, "hour"), "m": (60, "minute"), "s": (1, "second")}


def read(value: object) -> timedelta | None:
    """Whole seconds, or text such as "15m". None for anything else, or for more than LONGEST."""
    written = re.fullmatch(r"([0-9]{1,9}) ?([dhms]?)", str(value).strip())
    if not written:
        return None
    seconds = int(written[1]) * _UNITS[written[2] or "s"][0]
    return timedelta(seconds=seconds) if seconds <= LONGEST.total_seconds() else None


def written(length: timedelta) -> str:
    count, unit = _largest_whole(length)
    return f"{count}{unit}"


def said(length: timedelta) -> str:
    count, unit = _largest_whole(length)
    return f"{count} {_UNITS[unit][1]}{'' if count == 1 else 's'}"


def said_as_working_time(length: timedelta) -> str:
    """Never in days, since 2d is 48 working hours and not two working days."""
    count, unit = _largest_whole(length, "hms")
    return f"{count} working {_UNITS[unit][1]}{'' if count == 1 else 's'}"


def _largest_whole(length: timedelta, units: str = "dhms") -> tuple[int, str]:
    seconds = int(length.total_seconds())
    unit = next(each for each in units if seconds % _UNITS[each][0] == 0)
    return seconds // _UNITS[unit][0], unit
