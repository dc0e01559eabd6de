"""What each mask of one item stands for."""

import json
import re
from collections import Counter
from dataclasses import dataclass, field

from reviewqueue.lib import jsontext
from reviewqueue.masking.finders import UNSPACED, compact

_LETTER = rf"(?:[^\W_{UNSPACED}]|[⟦⟧])"
# With these between, a letter still becomes part of an address.
_BEFORE = {False: re.compile(rf"{_LETTER}\Z"), True: re.compile(rf"{_LETTER}[._+-]?\Z")}
_AFTER = {False: re.compile(_LETTER), True: re.compile(rf"[.-]?{_LETTER}")}


@dataclass(slots=True)
class Meaning:
    kind: str
    number: int
    spelling: int
    written: str  # What it stands for inside longer text.
    alone: str | int | float  # What it stands for as a whole value.
    contacts: list[str] = field(default_factory=list)  # Letters that the agent wrote next to it.

    @property
    def mask(self) -> str:
        return f"⟦{self.kind}·{self.number}{f'.{self.spelling}' if self.spelling > 1 else ''}⟧"


class Legend:
    """A value keeps its number. Written another way, or as a number, it is ·1.2 and so on."""

    def __init__(self, stored: str = "[]", taken: frozenset[str] = frozenset()) -> None:
        self.by_mask: dict[str, Meaning] = {}
        self._taken = taken
        self._by_spelling: dict[tuple[str, str | int | float], Meaning] = {}
        self._last: Counter[str] = Counter()
        self._values: dict[tuple[str, str], tuple[int, int]] = {}  # To number and last spelling.
        for fields in json.loads(stored):
            self._keep(Meaning(*fields))

    def dump(self) -> str:
        return jsontext.dump(
            [
                [each.kind, each.number, each.spelling, each.written, each.alone, each.contacts]
                for each in self.by_mask.values()
            ]
        )

    def find(self, written: str, alone: str | int | float) -> Meaning | None:
        return self._by_spelling.get((written, alone))

    def add(self, kind: str, written: str, alone: str | int | float) -> Meaning:
        number, spelling = self._values.get(_identity(kind, alone), (self._last[kind] + 1, 0))
        meaning = Meaning(kind, number, spelling + 1, written, alone)
        while meaning.mask in self._taken:
            if spelling:
                meaning.spelling += 1
            else:
                meaning.number += 1
        self._keep(meaning)
        return meaning

    def _keep(self, meaning: Meaning) -> None:
        kind = meaning.kind
        self.by_mask[meaning.mask] = self._by_spelling[meaning.written, meaning.alone] = meaning
        self._values[_identity(kind, meaning.alone)] = meaning.number, meaning.spelling
        self._last[kind] = max(self._last[kind], meaning.number)


def contacts(text: str, start: int, end: int, kind: str) -> list[str]:
    """The letters directly before and after the mask, which would become part of its value."""
    before = _BEFORE[kind == "email"].search(text, max(start - 2, 0), start)
    after = _AFTER[kind == "email"].match(text, end)
    return [side + found[0] for side, found in (("<", before), (">", after)) if found]


def _identity(kind: str, alone: str | int | float) -> tuple[str, str]:
    plain = str(alone)
    if kind in ("phone", "card", "iban"):
        return kind, compact(plain).upper()
    return kind, plain.lower() if kind == "email" else plain
