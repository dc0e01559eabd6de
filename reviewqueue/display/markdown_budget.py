"""A limit on the work that one Markdown text may cause.

Work is estimated before it is done, and not timed, so the same text always looks the same.
A step is about the cost of reading one character in a Python loop.
"""

import re

MAX_STEPS = 8_000_000
STEPS_PER_ELEMENT = 100
# The parser swaps what it has read for placeholders, which later searches read too.
PLACEHOLDER_LENGTH = 15

INLINE_SYNTAX = re.compile(r"[*_~`\\<|\[]|://|www\.")


class TooIntricate(Exception):
    pass


class Budget:
    def __init__(self) -> None:
        self.steps_left = MAX_STEPS

    def spend(self, steps: int) -> None:
        self.steps_left -= steps
        if self.steps_left < 0:
            raise TooIntricate

    def spend_on_inline(self, text: str) -> None:
        """Each mark may start a search of the rest of the text; a link does so in Python."""
        marks = len(INLINE_SYNTAX.findall(text))
        length = len(text) + marks * PLACEHOLDER_LENGTH
        searches = marks * length // 16 + 2 * text.count("](") * length
        self.spend(STEPS_PER_ELEMENT * (1 + marks) + searches)
