"""Reads and writes JSON in which a large value is repeated, and works on that value only once.

A thread's state holds its question three times, and a decision four times. Parsed, small objects
take ten times the memory of their text. The repeats become one object, so change none in place.
"""

import gc
import json
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from typing import Any

from reviewqueue.lib import jsontext

LARGE = 256 * 1024
SMALL = 16 * 1024  # A value that ends within this is parsed without a look inside.
WIDE = 100  # So is one that begins with this many small members.
COLLECT_AFTER = jsontext.MAX_BYTES // 2
MOST_KEPT = jsontext.MAX_BYTES * 3 // 2
MOST_STEPS = 2000  # Each is slow beside the json module's own, so a text gets only so many.

_OURS = json.JSONDecoder()
_SPACE = re.compile(r"[ \t\n\r]*")
_LONG_NUMBER = re.compile("[0-9]{19}")


@dataclass(eq=False)
class _Piece:
    text: str
    value: Any
    decoder: json.JSONDecoder

    def suits(self, decoder: json.JSONDecoder) -> bool:
        return decoder is self.decoder or not self._has_long_number

    @cached_property
    def _has_long_number(self) -> bool:
        return bool(_LONG_NUMBER.search(self.text))


_Pieces = dict[_Piece, json.JSONDecoder]  # With the last to meet each.
_kept: ContextVar[_Pieces | None] = ContextVar("kept", default=None)
_in_use: dict[int, _Pieces] = {}  # By every request and job under way.
_since_collection = 0


@contextmanager
def sharing() -> Iterator[_Pieces]:
    """Keeps each large value until the end, for any other text in the process that repeats it."""
    if (pieces := _kept.get()) is not None:
        yield pieces
        return
    token = _kept.set(pieces := {})
    _in_use[id(pieces)] = pieces
    try:
        yield pieces
    finally:
        del _in_use[id(pieces)]
        _kept.reset(token)
        _tidy(sum(len(piece.text) for piece in pieces))


def _tidy(size: int) -> None:
    """Rows refer to each other, so only a collection frees them. Python times those by the number
    of new objects, which large texts hardly add to."""
    global _since_collection
    _since_collection += size
    if _since_collection >= COLLECT_AFTER:
        _since_collection = 0
        gc.collect()


def load(text: str, decoder: json.JSONDecoder = _OURS) -> Any:
    """As `decoder.decode`. Give one for outside text. It may differ only over long numbers."""
    if len(text) >= LARGE:
        with suppress(_Abandoned), sharing() as pieces:
            return _Parser(text, decoder, pieces).whole()
    return decoder.decode(text)


def dump(value: object, write: Callable[[object], str] = jsontext.dump) -> str:
    """A large value that was loaded from our own text inside `sharing` is given as that text."""
    kept = _kept.get() or {}
    texts = {id(piece.value): piece.text for piece, decoder in kept.items() if decoder is _OURS}
    return "".join(_written(value, write, texts, count())) if texts else write(value)


def _written(
    value: object, write: Callable[[object], str], texts: dict[int, str], steps: Iterator[int]
) -> Iterator[str]:
    if id(value) in texts:
        yield texts[id(value)]
    elif next(steps) > MOST_STEPS or not (
        isinstance(value, dict | list) and 0 < len(value) <= WIDE
    ):
        yield write(value)
    elif isinstance(value, list):
        for position, member in enumerate(value):
            yield "," if position else "["
            yield from _written(member, write, texts, steps)
        yield "]"
    else:
        for position, (key, member) in enumerate(value.items()):
            yield ("," if position else "{") + write({key: 0})[1:-2]  # A number gets its quotes.
            yield from _written(member, write, texts, steps)
        yield "}"


class _Abandoned(Exception):
    """The text is malformed, or has too many members outside its large values."""


class _Parser:
    """It steps through the outer levels, and leaves every value in them to the json module."""

    def __init__(self, text: str, decoder: json.JSONDecoder, kept: _Pieces) -> None:
        self._text, self._decoder, self._kept = text, decoder, kept
        # Copies, since other threads add to them.
        self._known = {piece for pieces in _in_use.copy().values() for piece in pieces.copy()}
        self._steps = self._large_values = 0

    def whole(self) -> Any:
        value, end = self._value(self._skip(0))
        if self._skip(end) != len(self._text):
            raise _Abandoned
        return value

    def _value(self, start: int) -> tuple[Any, int]:
        self._steps += 1
        if self._steps > MOST_STEPS:
            raise _Abandoned
        for piece in self._known:
            if self._text.startswith(piece.text, start) and piece.suits(self._decoder):
                self._keep(piece)
                return piece.value, start + len(piece.text)
        before = self._large_values
        if self._text.startswith(("[", "{"), start):
            value, end = self._container(start)
        else:
            value, end = self._decoder.raw_decode(self._text, start)
        # Only the innermost. The outermost is shared only if it was met inside another text.
        is_large = end - start >= LARGE and isinstance(value, str | list | dict)
        if is_large and self._large_values == before and start:
            self._keep(_Piece(self._text[start:end], value, self._decoder))
        return value, end

    def _keep(self, piece: _Piece) -> None:
        self._large_values += 1
        self._kept[piece] = self._decoder
        self._known.add(piece)
        # Or work on one item after another would keep them all.
        while sum(len(each.text) for each in self._kept) > MOST_KEPT:
            del self._kept[next(iter(self._kept))]

    def _container(self, start: int) -> tuple[Any, int]:
        # A number that is cut short can raise too, so any fault is left to the look inside.
        with suppress(ValueError):
            value, length = self._decoder.raw_decode(self._text[start : start + SMALL])
            return value, start + length
        is_object, before = self._text[start] == "{", self._large_values
        keys: list[str] = []
        members: list[Any] = []
        at = start
        while at == start or self._text.startswith(",", at):
            if len(members) == WIDE and self._large_values == before:
                return self._decoder.raw_decode(self._text, start)
            at = self._skip(at + 1)
            if not members and self._text.startswith(("]", "}"), at):
                break
            if is_object:
                self._expect('"', at)
                key, at = self._decoder.raw_decode(self._text, at)
                keys.append(key)
                at = self._skip(self._expect(":", self._skip(at)))
            member, at = self._value(at)
            members.append(member)
            at = self._skip(at)
        end = self._expect("}" if is_object else "]", at)
        return dict(zip(keys, members, strict=True)) if is_object else members, end

    def _expect(self, character: str, at: int) -> int:
        if not self._text.startswith(character, at):
            raise _Abandoned
        return at + 1

    def _skip(self, at: int) -> int:
        space = _SPACE.match(self._text, at)
        return space.end() if space else at
