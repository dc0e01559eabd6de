"""What differs between two texts, found in a limited number of steps."""

from bisect import bisect
from collections import Counter
from collections.abc import Iterator
from itertools import groupby, takewhile
from typing import NamedTuple

from reviewqueue.display.diff import Comparison, Matcher

MAX_STEPS = 500_000
# difflib's time grows with the square of the changes, so it gets longer lists piece by piece.
MAX_UNCUT = 200


class Budget(Comparison):
    def __init__(self) -> None:
        self.steps_left, self.ran_out = MAX_STEPS, False

    def afford(self, steps: int) -> bool:
        afforded = super().afford(steps)
        self.ran_out |= not afforded
        return afforded


class Stretch(NamedTuple):
    same: bool
    old: list[str]
    new: list[str]


def stretches(old: list[str], new: list[str], comparison: Comparison) -> list[Stretch]:
    """Both lists, whole and in order. The ends that they share cost no steps."""
    head = _shared(old, new)
    tail = _shared(old[head:][::-1], new[head:][::-1])
    found = [
        Stretch(True, old[:head], new[:head]),
        *_compared(old[head : len(old) - tail], new[head : len(new) - tail], comparison),
        Stretch(True, old[len(old) - tail :], new[len(new) - tail :]),
    ]
    runs = groupby((each for each in found if each.old or each.new), key=lambda each: each.same)
    return [_joined(list(run)) for _, run in runs]


def _shared(old: list[str], new: list[str]) -> int:
    return sum(takewhile(bool, map(str.__eq__, old, new)))


def _joined(run: list[Stretch]) -> Stretch:
    old, new = [x for each in run for x in each.old], [x for each in run for x in each.new]
    return Stretch(run[0].same, old, new)


def _compared(old: list[str], new: list[str], comparison: Comparison) -> Iterator[Stretch]:
    start = (0, 0)
    cuts = _anchors(old, new) if len(old) > MAX_UNCUT else []
    for end in (*cuts, (len(old), len(new))):
        was, now = old[start[0] : end[0]], new[start[1] : end[1]]
        if was == now:
            yield Stretch(True, was, now)
        else:
            for kind, a, b, c, d in Matcher(comparison, was, now, autojunk=True).get_opcodes():
                yield Stretch(kind == "equal", was[a:b], now[c:d])
        start = end


def _anchors(old: list[str], new: list[str]) -> list[tuple[int, int]]:
    """As in a patience diff: the most lines that each list has once, and in the same order."""
    in_old, in_new = Counter(old), Counter(new)
    was = {line: place for place, line in enumerate(old) if in_old[line] == in_new[line] == 1}
    ends: list[int] = []  # For each length, the earliest place at which such a run ends.
    before: dict[int, int | None] = {}
    now = {was[line]: place for place, line in enumerate(new) if line in was}
    for place in now:
        length = bisect(ends, place)
        before[place] = ends[length - 1] if length else None
        ends[length : length + 1] = [place]
    run, last = [], ends[-1] if ends else None
    while last is not None:
        run.append((last, now[last]))
        last = before[last]
    return run[::-1]
