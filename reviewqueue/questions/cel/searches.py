"""What one `matches` may cost, estimated from its pattern before the library runs it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from reviewqueue.questions.cel.budget import Budget
from reviewqueue.questions.cel.errors import OverBudget

# The library stops every other thread while it searches, so one search gets less than the budget.
MOST_STEPS = 300_000
_FOLDING = 4000  # To ignore case in a wide range, the library looks up every character of it.

_PIECE = re.compile(r"\{[\s0-9,]*+\}|\\[pPxuU]\{[^}]{0,99}\}|\[\^?\]?|\\?.", re.S)
_IGNORES_CASE = re.compile(r"\(\?[a-zA-Z]{0,9}i")
_IGNORES_SPACE = re.compile(r"\(\?[a-zA-Z]{0,9}x")
_WIDE_CLASS = re.compile(r"\[.*(?:\\[pPwWDSxuU]|[^\0-\x7f]|\[:?\^)", re.S)


def spend_on_search(text: str, pattern: str, budget: Budget) -> None:
    """The library compiles the pattern each time, and may try all of it at each character."""
    budget.spend(2 * len(pattern))
    groups, last, folds = [_Size()], _Size(), 0
    ignores_case, ignores_space = _IGNORES_CASE.search(pattern), _IGNORES_SPACE.search(pattern)
    for piece in _pieces(pattern):
        folds += _folds(piece) if ignores_case else 0
        if piece == "(":
            groups.append(_Size())
        elif piece[0] == "{" and piece[1:]:
            times = max([1, *map(int, re.findall("[1-9][0-9]{0,9}", piece))])
            groups[-1].add(last, times - 1)
            last = _Size(last.width * times, last.compiling * times)
        elif not (ignores_space and piece.isspace()):
            last = groups.pop() if piece == ")" and groups[1:] else _Size(1, _compiling(piece))
            groups[-1].add(last)
        if groups[-1].compiling > MOST_STEPS:
            break
    steps = 20 + folds * _FOLDING
    steps += sum(each.compiling + each.width * len(text) // 200 for each in groups)
    if steps > MOST_STEPS:
        raise OverBudget(
            f"needs more than the budget of {MOST_STEPS:,} steps for one matches(). "
            "Use a simpler pattern, or contains()"
        )
    budget.spend(steps)


@dataclass
class _Size:
    """Of a regular expression, with its counted repeats written out."""

    width: int = 0
    compiling: int = 0

    def add(self, other: "_Size", times: int = 1) -> None:
        self.width += other.width * times
        self.compiling += other.compiling * times


def _pieces(pattern: str) -> Iterator[str]:
    """A class in brackets is one piece, with any classes inside it."""
    start = depth = 0
    for piece in _PIECE.finditer(pattern):
        depth += piece[0].startswith("[") - (depth > 0 and piece[0] == "]")
        if not depth or piece.end() == len(pattern):
            yield pattern[start : piece.end()]
            start = piece.end()


def _folds(piece: str) -> int:
    """Case is folded for each \\p, and in a wide class for each bracket and side of an operator."""
    folds = len(re.findall(r"\\[pP]", piece))
    if _WIDE_CLASS.match(piece):
        folds += piece.count("[") + 2 * len(re.findall("--|&&|~~", piece))
    return folds


def _compiling(piece: str) -> int:
    """A class of Unicode letters or digits becomes hundreds of ranges."""
    if classes := re.findall(r"\\[wWpP]", piece):
        return 250 * len(classes)
    return len(piece) // 2 + (20 if re.search(r"\\[dD]", piece) else 2)
