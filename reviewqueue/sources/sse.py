"""Reads server-sent events as they arrive, in pieces of any size. Callers limit the bytes."""

import re
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

_LINE_END = re.compile(rb"\r\n|\r|\n")


@dataclass(frozen=True)
class Event:
    id: bytes  # Its own. Blank if it has none, where a browser would repeat the last.
    name: bytes
    data: bytes


def parse(chunks: Iterable[bytes]) -> Iterator[Event]:
    """Values lose the white space around them. An event that is cut short is left out."""
    fields: dict[bytes, list[bytes]] = {}
    for line in _lines(chunks):
        key, _, value = line.removeprefix(BOM_UTF8).partition(b":")
        if key in (b"id", b"event", b"data"):
            fields.setdefault(key, []).append(value.strip())
        elif fields and not line:
            event_id, name = (fields.get(each, [b""])[-1] for each in (b"id", b"event"))
            yield Event(event_id, name, b"\n".join(fields.get(b"data", [])).strip())
            fields = {}


def _lines(chunks: Iterable[bytes]) -> Iterator[bytes]:
    unfinished, after_return = bytearray(), False
    for chunk in filter(None, chunks):
        *whole, rest = _LINE_END.split(chunk.removeprefix(b"\n") if after_return else chunk)
        after_return = chunk.endswith(b"\r")
        for piece in whole:
            yield bytes(unfinished + piece)
            unfinished.clear()
        unfinished += rest
