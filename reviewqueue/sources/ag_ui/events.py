"""Reads server-sent events as they arrive, in pieces of any size."""

import json
import math
import re
from collections.abc import Iterable, Iterator

from reviewqueue.lib.jsontext import Json, JsonObject

_LINE_END = re.compile(rb"\r\n|\r|\n")


class BadEvent(ValueError):
    """The message is a sentence about the event, and does not quote it."""


def events_in(chunks: Iterable[bytes]) -> Iterator[JsonObject]:
    """One that is cut short is left out."""
    data: list[bytes] = []
    for line in _lines(chunks):
        name, _, value = line.removeprefix(b"\xef\xbb\xbf").partition(b":")
        if name == b"data":
            data.append(value)
        elif not line:
            text, data = b"\n".join(data).strip(), []
            if text:
                yield _event(text)


def decoded(text: str | bytes) -> Json:
    """Python's servers write NaN, which nothing here can store. It becomes text."""
    value: Json = json.loads(text, parse_constant=str, parse_float=_finite_or_text)
    return value


def _lines(chunks: Iterable[bytes]) -> Iterator[bytes]:
    unfinished, after_return = bytearray(), False
    for chunk in filter(None, chunks):
        *whole, rest = _LINE_END.split(chunk.removeprefix(b"\n") if after_return else chunk)
        after_return = chunk.endswith(b"\r")
        for piece in whole:
            yield bytes(unfinished + piece)
            unfinished.clear()
        unfinished += rest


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
