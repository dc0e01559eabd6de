"""Plain text as HTML: every character shown, and long text folded."""

import html
import re
import unicodedata
from collections.abc import Iterator
from itertools import count

from django.utils.safestring import SafeString

from reviewqueue.display.characters import mark, replace_unseen

FOLD_CHARACTERS = 2000
FOLD_LINES = 30
# Later marks are bare text, so that a flood of them does not become a flood of elements.
STYLED_MARKS = 100
_RIGHT_TO_LEFT = re.compile(r"[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")


def render_text(text: str) -> SafeString:
    """A block of text with its spaces and line breaks. Long text folds and says how much."""
    cut = _fold_point(text)
    shown = f'<div class="plain-text" dir="auto">{escaped(text[:cut])}</div>'
    if rest := text[cut:]:
        amount = counted(len(rest), "more character")
        if (lines := rest.count("\n") + 1) > 1:
            amount += f" ({counted(lines, 'line')})"
        shown += fold(amount, f'<div class="plain-text" dir="auto">{escaped(rest)}</div>')
    return SafeString(shown)


def render_line(text: str) -> SafeString:
    """Inline text, such as a title or a key. A line break is shown as a mark."""
    shown = escaped(text).replace("\r", "").replace("\n", '<span class="unseen">↵</span>')
    if " · " in text and _RIGHT_TO_LEFT.search(text):
        # Each value has its own direction, or -50 would read as 50- after a name in Arabic.
        shown = " · ".join(f"<bdi>{each}</bdi>" for each in shown.split(" · "))
    return SafeString(f'<bdi class="plain-line">{shown}</bdi>')


def escaped(text: str, marks: Iterator[int] | None = None) -> str:
    """The pieces of one text share a `count()` of their marks."""
    marks = marks or count()

    def styled(run: str) -> str:
        if next(marks) >= STYLED_MARKS:
            return mark(run)
        name = unicodedata.name(run[0], "invisible character").capitalize()
        return f'<span class="unseen" title="{name}">{mark(run)}</span>'

    return replace_unseen(html.escape(text, quote=False), styled)


def fold(amount: str, inside: str) -> str:
    return f'<details class="content-fold"><summary>{amount}</summary>{inside}</details>'


def scrolling(table: str) -> str:
    """A box that a wide table scrolls in, and that the keyboard can reach."""
    return f'<div class="content-scroll" tabindex="0" role="group" aria-label="Table">{table}</div>'


def note(message: str) -> str:
    return f'<p class="content-note">{message}</p>'


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _fold_point(text: str) -> int:
    # The slack keeps a fold from holding only a few words.
    if len(text) <= FOLD_CHARACTERS * 1.25 and text.count("\n") <= FOLD_LINES * 1.25:
        return len(text)
    head = text[:FOLD_CHARACTERS]
    lines = head.split("\n", FOLD_LINES)
    if len(lines) > FOLD_LINES:
        return len(head) - len(lines[-1])
    start = FOLD_CHARACTERS // 2
    return head.rfind("\n", start) + 1 or head.rfind(" ", start) + 1 or len(head)
