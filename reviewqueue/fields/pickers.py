"""A date and time picker beside a text box. It rewrites the digits, and the box is what is sent.

So the separators, a fraction of a second and the zone stay as the agent wrote them.
"""

import re
from dataclasses import dataclass
from datetime import datetime

# Not 01/02/2030, which is in January or in February.
_DAYS = ("YYYY-MM-DD", "YYYY/MM/DD", "DD.MM.YYYY")
_TIMES = ("hh:mm:ss", "hh:mm")
_PATTERNS = (
    *(f"{day}{gap}{time}" for day in _DAYS for gap in "T " for time in _TIMES),
    "YYYYMMDDThhmmss",
    *_DAYS,
    *_TIMES,
)
_UNITS = re.compile("YYYY|MM|DD|hh|mm|ss")
_ZONE = re.compile(
    r"(?:[.,][0-9]+)? ?(?:[Zz]|(?:UTC|GMT)?[+-][0-9]{2}(?::?[0-9]{2})?|[A-Z]{1,3}T|UTC)?"
    r"(?: ?\[?[A-Z][A-Za-z]+/[A-Za-z_/-]+\]?)?"
)
_LONGEST = 80


@dataclass(frozen=True)
class Picker:
    pattern: str
    rest: str  # What follows it: any fraction and zone.

    @property
    def input_type(self) -> str:
        if "hh" not in self.pattern:
            return "date"
        return "datetime-local" if "DD" in self.pattern else "time"

    @property
    def noun(self) -> str:
        return self.input_type.replace("datetime-local", "date and time")


def picker_for(text: str) -> Picker | None:
    """None unless the whole text is a date or a time whose meaning is certain."""
    if len(text) > _LONGEST or not text[:2].isdigit():
        return None
    for pattern in _PATTERNS:
        digits = _UNITS.sub(
            lambda unit: f"(?P<{unit[0]}>[0-9]{{{len(unit[0])}}})", re.escape(pattern)
        )
        found, rest = re.match(digits, text), text[len(pattern) :]
        if found and (not rest or ("hh" in pattern and _ZONE.fullmatch(rest))):
            return Picker(pattern, rest) if _exists(found.groupdict()) else None
    return None


def _exists(units: dict[str, str]) -> bool:
    written = "{YYYY}-{MM}-{DD}T{hh}:{mm}:{ss}".format_map(
        {"YYYY": "2030", "MM": "01", "DD": "01", "hh": "00", "mm": "00", "ss": "00"} | units
    )
    try:
        datetime.fromisoformat(written)
    except ValueError:
        return False
    return True
