"""What an expression may cost. A step is about a microsecond of work.

Steps are counted and not timed, so that a question gets the same result on a busy machine.
"""

import re
from dataclasses import dataclass

from reviewqueue.questions.cel.errors import OverBudget

STEPS = 1_000_000
# How much one step pays for. What is built costs more than what is read, since it takes memory.
CHARACTERS_READ = 256
CHARACTERS_BUILT = 32
ELEMENTS = 4

_PATTERN_PIECE = re.compile(
    r"(?P<times>\{[\s0-9,]*+\})|\\[pPxuU]\{[^}]{0,99}\}|\[\^?\]?(?:\\.|[^\]\\])*+\]?|\\?.",
    re.S,
)
_IGNORES_CASE = re.compile(r"\(\?[a-zA-Z]{0,9}i")
_WIDE_RANGE = re.compile(r"\\[pP]|\[.*(?:\\[wWDSxuU]|[^\0-\x7f])", re.S)


class Budget:
    def __init__(self) -> None:
        self.left = STEPS

    def spend(self, steps: int) -> None:
        self.left -= steps
        if self.left < 0:
            raise OverBudget(f"needs more than its budget of {STEPS:,} steps for this question")

    def spend_on_search(self, text: str, pattern: str) -> None:
        """The library compiles the pattern each time, and may try all of it at each character."""
        self.spend(2 * len(pattern))
        groups, last = [_Size()], _Size()
        ignores_case = _IGNORES_CASE.search(pattern)
        for piece in _PATTERN_PIECE.finditer(pattern):
            if ignores_case and _WIDE_RANGE.match(piece[0]):
                self.spend(4000)  # Every character of the range is looked up.
            if piece[0] == "(":
                groups.append(_Size())
                continue
            if piece["times"]:
                times = max([1, *map(int, re.findall("[1-9][0-9]{0,9}", piece[0]))])
                groups[-1].add(last, times - 1)
                last = _Size(last.width * times, last.compiling * times)
            else:
                closes = piece[0] == ")" and len(groups) > 1
                last = groups.pop() if closes else _Size(1, _compiling(piece[0]))
                groups[-1].add(last)
            if groups[-1].compiling > self.left:
                break
        self.spend(20 + sum(each.compiling + each.width * len(text) // 200 for each in groups))


@dataclass
class _Size:
    """Of a regular expression, with its counted repeats written out."""

    width: int = 0
    compiling: int = 0

    def add(self, other: "_Size", times: int = 1) -> None:
        self.width += other.width * times
        self.compiling += other.compiling * times


def _compiling(piece: str) -> int:
    """A class of Unicode letters or digits becomes hundreds of ranges."""
    if re.search(r"\\[wWpP]", piece):
        return 250
    return 20 if re.search(r"\\[dD]", piece) else 2 + len(piece) // 2
