"""Reads a run's event stream a piece at a time, each piece going on from the last."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import takewhile

from reviewqueue.lib.jsontext import Json
from reviewqueue.sources import sse
from reviewqueue.sources.langgraph.replies import mapping, name

_CURSOR = re.compile(r"(-1|[0-9]{1,20}-[0-9]{1,10})_([0-9]{1,9})(?:_([0-9]{1,20}))?")
_EVENT_ID = re.compile(rb"([0-9]{1,20})-([0-9]{1,10})")
_LAST_MILLISECOND = 10**20 - 1


@dataclass(frozen=True)
class Progress:
    value: Json


@dataclass(frozen=True)
class Words:
    message_id: str
    text: str


@dataclass(frozen=True)
class Cursor:
    """Events of one millisecond can share an id, so those of the last id are read again."""

    after: str = "-1"
    seen: int = 0
    # Events up to this millisecond are known to be older than the next look.
    past: int = 0

    @classmethod
    def parse(cls, text: str) -> "Cursor":
        found = _CURSOR.fullmatch(text)
        return cls(found[1], int(found[2]), int(found[3] or 0)) if found else cls()

    def of_ended_run(self) -> "Cursor":
        return replace(self, past=_LAST_MILLISECOND)

    def __str__(self) -> str:
        return f"{self.after}_{self.seen}_{self.past}"


@dataclass(frozen=True)
class Heard:
    events: tuple[Progress | Words, ...]
    cursor: Cursor
    ended: bool


@dataclass(frozen=True)
class _Frame:
    id: tuple[int, int]
    mode: str
    data: str


def heard(body: bytes, cursor: Cursor, ended: bool) -> Heard:
    received = list(_frames(body))
    if not received:
        return Heard((), cursor, ended)
    frames = list(_until_repeat(received, cursor.past))
    past = max(cursor.past, received[-1].id[0])
    known = len(list(takewhile(lambda frame: frame.id == frames[0].id, frames[: cursor.seen])))
    earlier = [frame for frame in frames if frame.id != frames[-1].id]
    if earlier:
        cursor = Cursor("{}-{}".format(*earlier[-1].id), len(frames) - len(earlier), past)
    else:
        cursor = Cursor(cursor.after, max(cursor.seen, len(frames)), past)
    events = tuple(event for frame in frames[known:] if (event := _event(frame)))
    return Heard(events, cursor, ended)


def _frames(body: bytes) -> Iterator[_Frame]:
    latest = (0, 0)
    for event in sse.parse([body]):
        # Without ids a run cannot be replayed, and stray words would mislead.
        if not (found := _EVENT_ID.fullmatch(event.id)):
            continue
        identity = (int(found[1]), int(found[2]))
        if identity < latest:
            return  # What happened during the replay comes once more after it.
        latest = identity
        mode = event.name.decode(errors="replace").partition("|")[0]
        yield _Frame(identity, mode, event.data.decode(errors="replace"))


def _until_repeat(frames: list[_Frame], past: int) -> Iterator[_Frame]:
    """Within one millisecond, the server's repeat looks like a word said twice.

    It repeats only what happened during this look, so the next look can tell which it was.
    """
    seen = set()
    for frame in frames:
        if frame.id[0] > past and frame in seen:
            return
        seen.add(frame)
        yield frame


def _event(frame: _Frame) -> Progress | Words | None:
    try:
        data = json.loads(frame.data)
    except (ValueError, RecursionError):
        return None
    if frame.mode == "custom":
        return Progress(data)
    message = (
        mapping(data[0]) if frame.mode == "messages" and isinstance(data, list) and data else {}
    )
    if message.get("type") not in ("ai", "AIMessageChunk"):
        return None
    content = message.get("content")
    blocks = content if isinstance(content, list) else [content]
    texts = [each if isinstance(each, str) else mapping(each).get("text") for each in blocks]
    text = "".join(each for each in texts if isinstance(each, str))
    return Words(name(message.get("id")), text) if text else None
