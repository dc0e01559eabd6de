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


def _largest_whole(length: timedelta) -> tuple[int, str]:
    seconds = int(length.total_seconds())
    return next(
        (seconds // size, unit) for unit, (size, _) in _UNITS.items() if seconds % size == 0
    )
