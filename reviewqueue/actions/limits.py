"""How much of an item is drawn in views. The rest is shown as keys and values."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from reviewqueue.actions.word_order import RIGHT_TO_LEFT_WORD
from reviewqueue.lib.jsontext import JsonObject

MAX_PARTS = 50
# In a view each line, value and right-to-left word can be an element. In the plain view a text is.
MAX_CHARACTERS, MAX_LINES = 2_000_000, 50_000
# Colouring, reading and comparing are slow, and a part of this size can use all its budget on them.
SLOW_START, MAX_SLOW = 20_000, 160_000


class Size(NamedTuple):
    characters: int
    lines: int

    @classmethod
    def of(cls, args: JsonObject) -> "Size":
        text = json.dumps(args, ensure_ascii=False, separators=(",\n", ": "))
        words = 0 if text.isascii() else len(RIGHT_TO_LEFT_WORD.findall(text))
        return cls(len(text), text.count("\\n") + text.count("\n") + words)

    @property
    def fits(self) -> bool:
        return self.characters <= MAX_CHARACTERS and self.lines <= MAX_LINES


def affordable(parts: Sequence[JsonObject]) -> set[int]:
    """The indexes of those that may have a view. A large one never takes a small one's place."""
    sizes = [Size.of(args) for args in parts[:MAX_PARTS]]
    found, total, slow = set(), Size(0, 0), 0
    for size, index in sorted(zip(sizes, range(len(sizes)), strict=True)):
        more = Size(total.characters + size.characters, total.lines + size.lines)
        start = min(size.characters, SLOW_START)
        if more.fits and slow + start <= MAX_SLOW:
            found.add(index)
            total, slow = more, slow + start
    return found
