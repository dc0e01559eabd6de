"""Refuses an answer that would reach the graph as something else, or not at all."""

import re
from collections.abc import Iterator, Mapping
from decimal import Decimal
from itertools import filterfalse

from reviewqueue.lib.jsontext import Json, levels, only
from reviewqueue.sources.base import Rejected

_TASK_ID = re.compile("-?".join(f"[0-9a-fA-F]{{{length}}}" for length in (8, 4, 4, 4, 12)))
WHOLE_NUMBERS = range(-(2**63), 2**64)  # A Python server reads any other as a float.
_ALWAYS_EXACT = range(-(2**53), 2**53 + 1)


def refuse_what_would_change(answers: Mapping[str, Json], *, doubles: bool) -> None:
    """`doubles`: the server holds every number as a double, as JavaScript does."""
    if "" in answers and needs_an_id(answers[""]):
        raise Rejected(
            "Nothing was sent: this server is too old to take null, an empty object or an object "
            "keyed by UUIDs as an answer. Give another, or upgrade it to langgraph 1.0 or later."
        )
    for number in _long_numbers(list(answers.values())):
        if number not in WHOLE_NUMBERS or (doubles and _changes_as_double(number)):
            raise Rejected(
                "Nothing was sent: the answer holds a whole number so long that this server "
                "would round it. Give it as text, if the graph takes that."
            )


def rounding_warning(answer: Json) -> str:
    """For a whole number that JavaScript would change. A hosted server always reports Python."""
    if not any(map(_changes_as_double, _long_numbers(answer))):
        return ""
    return (
        "This answer holds a whole number of 16 digits or more. If the graph is written in "
        "JavaScript, it gets a rounded number. Give it as text, if the graph takes that."
    )


def _changes_as_double(number: int) -> bool:
    return number not in WHOLE_NUMBERS or Decimal(repr(float(number))) != number


def needs_an_id(value: Json) -> bool:
    """Sent by itself, it would be read as no answer, or as answers by id."""
    return value is None or (isinstance(value, dict) and all(map(_TASK_ID.fullmatch, value)))


def _long_numbers(value: Json) -> Iterator[int]:
    for level in levels(value):
        yield from filterfalse(_ALWAYS_EXACT.__contains__, only(int, level))
