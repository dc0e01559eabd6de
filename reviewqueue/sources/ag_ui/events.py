"""Reads an AG-UI run's events, each of them a JSON object."""

import json
import math
from collections.abc import Iterable, Iterator

from reviewqueue.lib.jsontext import Json, JsonObject
from reviewqueue.sources import sse


class BadEvent(ValueError):
    """The message is a sentence about the event, and does not quote it."""


def events_in(chunks: Iterable[bytes]) -> Iterator[JsonObject]:
    return (_event(each.data) for each in sse.parse(chunks) if each.data)


def decoded(text: str | bytes) -> Json:
    """Python's servers write NaN, which nothing here can store. It becomes text."""
    value: Json = json.loads(text, parse_constant=str, parse_float=_finite_or_text)
    return value


def _event(text: bytes) -> JsonObject:
    try:
        event = decoded(text)
    except (ValueError, RecursionError):
        event = None
    if not isinstance(event, dict):
        raise BadEvent("An event is not a JSON object.")
    return event


def _finite_or_text(digits: str) -> float | str:
    return number if math.isfinite(number := float(digits)) else digits
