"""What differs between two texts, found in a limited number of steps."""

from itertools import takewhile
from typing import NamedTuple

from reviewqueue.display.diff import Comparison, Matcher


class Budget(Comparison):
    ran_out = False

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
    was, now = old[head : len(old) - tail], new[head : len(new) - tail]
    found = [
        Stretch(True, old[:head], new[:head]),
        *(
            Stretch(kind == "equal", was[a:b], now[c:d])
            for kind, a, b, c, d in Matcher(comparison, was, now, autojunk=True).get_opcodes()
        ),
        Stretch(True, old[len(old) - tail :], new[len(new) - tail :]),
    ]
    return [each for each in found if each.old or each.new]


def _shared(old: list[str], new: list[str]) -> int:
    return sum(takewhile(bool, map(str.__eq__, old, new)))
