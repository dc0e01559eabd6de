"""What an inbox masks, and where a text holds it."""

import json
import re
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import regex

from reviewqueue.masking import finders
from reviewqueue.masking.escapes import Unescaped
from reviewqueue.masking.finders import Span
from reviewqueue.masking.phones import Phones

KINDS = ("email", "phone", "card", "iban")
LOOKALIKE = "lookalike"  # Text that could pass for a mask, or for a piece of one.
NAME = "[a-z][a-z0-9-]{0,23}"
MASK = re.compile(rf"⟦{NAME}(?:·[0-9]{{1,9}}(?:\.[0-9]{{1,9}})?)?⟧")

# An admin's pattern has this long for one item, and a little more for each text and character.
PATTERN_SECONDS = 1.0
SECONDS_PER_TEXT, SECONDS_PER_CHARACTER = 2e-5, 5e-7

_MAY_HOLD_ANY = re.compile(r"[0-9@⟦⟧&]")
_MAY_BE_ESCAPED = re.compile(r"[\\%&]")


@dataclass(frozen=True)
class Pattern:
    name: str
    pattern: str


@dataclass(frozen=True)
class Masking:
    kinds: tuple[str, ...] = ()
    patterns: tuple[Pattern, ...] = ()
    phone_country: str = ""
    key: str = ""  # Secret, and new with each change.

    def __bool__(self) -> bool:
        return bool(self.kinds or self.patterns)

    @staticmethod
    @lru_cache(maxsize=256)
    def parse(stored: str) -> "Masking":
        if not stored:
            return Masking()
        fields = json.loads(stored)
        patterns = tuple(Pattern(**each) for each in fields["patterns"])
        return Masking(tuple(fields["kinds"]), patterns, fields["phone_country"], fields["key"])


class Found(NamedTuple):
    start: int
    end: int
    kind: str
    plain: str  # With its escapes undone.


class Detector:
    """One for each item or page, since it keeps count of the time that it has taken."""

    def __init__(self, masking: Masking, other_names: Iterable[str] = ()) -> None:
        built_in: dict[str, Callable[[str], Iterator[Span]]] = {
            "email": finders.emails,
            "iban": finders.ibans,
            "card": finders.cards,
            "phone": Phones(masking.phone_country),
        }
        self._finders = [(kind, find) for kind, find in built_in.items() if kind in masking.kinds]
        self._patterns = [(each.name, _Timed(each.pattern)) for each in masking.patterns]
        names = {*KINDS, LOOKALIKE, *other_names, *(each.name for each in masking.patterns)}
        self._lookalike = re.compile(
            rf"{MASK.pattern}|[⟦⟧]|(?i:{'|'.join(sorted(names))})·[0-9]{{1,9}}"
        )

    def find(self, text: str) -> list[Found]:
        """In order. Finds that overlap become one, of the first one's kind."""
        if not (self._patterns or _MAY_HOLD_ANY.search(text)):
            return []
        view = Unescaped(text) if _MAY_BE_ESCAPED.search(text) else None
        plain = view.text if view else text
        spans = [
            (*span, kind) for kind, find in self._finders + self._patterns for span in find(plain)
        ]
        spans += [(*span, LOOKALIKE) for span in self._lookalikes(plain)]
        if view:
            spans = [(view.written_at(a), view.written_at(b), kind) for a, b, kind in spans]
            # A pattern may be written for the text as it stands, as for DOMAIN\name.
            spans += [(*span, name) for name, find in self._patterns for span in find(text)]
        found = []
        for start, end, kind in _merged(spans):
            written = text[start:end]
            escaped = view and kind in KINDS and _MAY_BE_ESCAPED.search(written)
            found.append(Found(start, end, kind, Unescaped(written).text if escaped else written))
        return found

    def lookalikes(self, text: str) -> list[Span]:
        """Masks and pieces of masks, even escaped ones."""
        view = Unescaped(text)
        return [(view.written_at(a), view.written_at(b)) for a, b in self._lookalikes(view.text)]

    def _lookalikes(self, plain: str) -> Iterable[Span]:
        if "·" not in plain and "⟦" not in plain and "⟧" not in plain:
            return ()
        return (found.span() for found in self._lookalike.finditer(plain))


class _Timed:
    """An admin's pattern. Once out of time it matches the whole text, so that nothing leaks."""

    def __init__(self, pattern: str) -> None:
        self._pattern = regex.compile(pattern)
        self._seconds = PATTERN_SECONDS

    def __call__(self, text: str) -> Iterator[Span]:
        self._seconds = max(self._seconds, 0) + SECONDS_PER_TEXT + SECONDS_PER_CHARACTER * len(text)
        started = time.thread_time()
        try:
            spans = [found.span() for found in self._pattern.finditer(text, timeout=self._seconds)]
        except (TimeoutError, MemoryError):
            spans = [(0, len(text))]
        self._seconds -= time.thread_time() - started
        return ((start, end) for start, end in spans if end > start)


def _merged(spans: list[tuple[int, int, str]]) -> list[tuple[int, int, str]]:
    merged: list[tuple[int, int, str]] = []
    for start, end, kind in sorted(spans, key=lambda span: span[0]):
        if merged and start < merged[-1][1]:
            start, earlier_end, kind = merged.pop()
            end = max(end, earlier_end)
        merged.append((start, end, kind))
    return merged
