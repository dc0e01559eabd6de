"""Time zones, by the names that people type."""

from functools import cache
from zoneinfo import ZoneInfo, available_timezones

UNKNOWN = "There is no such time zone. Give a name like Europe/Berlin."


@cache
def names() -> list[str]:
    # "localtime" is this machine's own zone, which another worker's may not be.
    return sorted(available_timezones() - {"localtime"})


def find(typed: str) -> ZoneInfo | None:
    wanted = typed.strip().replace(" ", "_").casefold()
    return next((ZoneInfo(each) for each in names() if each.casefold() == wanted), None)
