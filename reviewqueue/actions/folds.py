"""What a view keeps folded. A large fold is drawn only when it is asked for."""

import re
from collections.abc import Callable

# Characters of an action's text that are sent although they are folded.
MAX_SENT = 4_000

# An agent cannot write this: its text is escaped.
_LEFT_OUT = re.compile(r'<a data-fold="([0-9]+)"></a>')


class Folds:
    def __init__(self) -> None:
        self.contents: list[Callable[[], str]] = []
        self._room = MAX_SENT

    def add(self, label: str, size: int, draw: Callable[[], str], look: str = "code-fold") -> str:
        inside = f'<a data-fold="{len(self.contents)}"></a>'
        self.contents.append(draw)
        if size <= self._room:
            self._room -= size
            inside = draw()
        return f'<details class="{look}"><summary>{label}</summary>{inside}</details>'


def fill_folds(html: str, fill: Callable[[int], str]) -> str:
    """`fill` is given the number of each fold that was left out."""
    return _LEFT_OUT.sub(lambda found: fill(int(found[1])), html)
