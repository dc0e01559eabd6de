"""Titles and labels are cut short and respelled, after which no detector knows a value in them."""

import re
import string
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator

from reviewqueue.masking.finders import SPACES
from reviewqueue.masking.legend import Meaning

CUT = "…"
LONGEST_LINE = 400

_BLANKS = f"_\t\r\n{SPACES}"
_FOLDED = str.maketrans(
    string.ascii_uppercase + _BLANKS, string.ascii_lowercase + " " * len(_BLANKS)
)
_IN_WORD = r'[^\s"“⟧]'
# The last word, and any groups of digits before it.
_CUT_WORDS = re.compile(
    rf"(?:(?={_IN_WORD}{{0,40}}[0-9]){_IN_WORD}{{1,40}}+ ){{0,8}}{_IN_WORD}{{0,254}}{CUT}"
)


def without_cut_words(line: str) -> str:
    """Drops what may be the start of a value. It needs no values, so it gives none away."""
    head = line[: 5 * LONGEST_LINE]
    return _CUT_WORDS.sub(CUT, head) + line[len(head) :] if CUT in head else line


class Known:
    """An item's values, to be found again in lines that were made from its payload."""

    def __init__(self, meanings: Iterable[Meaning]) -> None:
        self._meanings: dict[str, Meaning] = {}
        self._exact: dict[str, Meaning] = {}
        for meaning in meanings:
            opening = meaning.written[:LONGEST_LINE]
            self._meanings.setdefault(opening.translate(_FOLDED), meaning)
            self._exact.setdefault(opening, meaning)
        self._sorted = sorted(self._meanings)

    def split(self, line: str) -> Iterator[str | Meaning]:
        """The line's text and its whole values. The start of a value that was cut is left out."""
        folded, done, position = line.translate(_FOLDED), 0, 0
        while position < min(len(line), 5 * LONGEST_LINE):
            rest = folded[position : position + LONGEST_LINE]
            opening, cut, _ = rest.partition(CUT)
            starts_word = not line[position - 1 : position].isalnum()
            if cut and (starts_word or len(opening) > 3) and self._is_cut(opening):
                yield line[done:position]
                done = position = position + len(opening)
            elif value := self._starting(rest):
                yield line[done:position]
                done = position + len(value)
                yield self._exact.get(line[position:done]) or self._meanings[value]
                position = done
            else:
                position += 1
        yield line[done:]

    def _is_cut(self, opening: str) -> bool:
        index = bisect_left(self._sorted, opening)
        value = self._sorted[index] if index < len(self._sorted) else ""
        return bool(opening) and value != opening and value.startswith(opening)

    def _starting(self, rest: str) -> str:
        index = bisect_right(self._sorted, rest) - 1
        return self._sorted[index] if index >= 0 and rest.startswith(self._sorted[index]) else ""
