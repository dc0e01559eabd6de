"""A diff as HTML: changed lines marked within, and unchanged stretches folded."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import count
from typing import NamedTuple

import regex

from reviewqueue.actions.code import hanging
from reviewqueue.actions.comparing import Stretch, stretches
from reviewqueue.actions.folds import Folds
from reviewqueue.display.diff import Comparison
from reviewqueue.display.text import counted, escaped

CONTEXT = 3
MAX_UNFOLDED = 300  # Lines of one edit.
MAX_MARKED = 1_000  # Characters of a line that is marked within.
NEAR = 4  # How far ahead a removed line's new form is looked for.

# A mask or a number is marked whole.
_WORD = regex.compile(r"⟦[^⟦⟧\s]*⟧|[0-9]+(?:[.,][0-9]+)+|\w+|\r\n|\X")


class Line(NamedTuple):
    tag: str  # "del", "ins", or "div" for an unchanged line.
    text: str
    marked: str = ""  # As HTML, when it is marked within.


def draw_diff(diff: Sequence[Stretch], folds: Folds, comparison: Comparison) -> str:
    changed = [line for each in diff if not each.same for line in (*each.old, *each.new)]
    # A change of line ending shows as nothing, so then each changed line says which it has.
    draw = partial(_draw, say_endings=len(set(map(_ending, changed))) > 1)

    def fold(label: str, lines: list[Line]) -> str:
        return folds.add(label, sum(len(line.text) for line in lines), partial(draw, lines))

    rows: list[str] = []
    rest: list[Line] = []
    room = MAX_UNFOLDED
    for place, stretch in enumerate(diff):
        lines = list(_lines(stretch, comparison if room > 0 else None))
        start = CONTEXT if place else 0
        end = len(lines) - (CONTEXT if place < len(diff) - 1 else 0)
        if room <= 0:
            rest += lines
        elif not stretch.same:
            rows.append(draw(lines[:room]))
            rest += lines[room:]
            room -= len(lines)
        elif end - start >= CONTEXT:
            label = counted(end - start, "unchanged line")
            rows += [draw(lines[:start]), fold(label, lines[start:end]), draw(lines[end:])]
            room -= 2 * CONTEXT
        else:
            rows.append(draw(lines))
            room -= len(lines)
    if rest:
        added, removed = (sum(line.tag == tag for line in rest) for tag in ("ins", "del"))
        label = f"{counted(len(rest), 'more line')}: {added:,} added, {removed:,} removed"
        rows.append(fold(label, rest))
    return "".join(rows)


def _lines(stretch: Stretch, comparison: Comparison | None) -> Iterator[Line]:
    if stretch.same:
        yield from (Line("div", text) for text in stretch.old)
        return
    old = [Line("del", text) for text in stretch.old]
    new = [Line("ins", text) for text in stretch.new]
    unpaired = 0
    for was, line in enumerate(old[:MAX_UNFOLDED] if comparison else []):
        for now in range(unpaired, min(unpaired + NEAR, len(new))):
            if comparison and (marked := _marked(line.text, new[now].text, comparison)):
                old[was] = line._replace(marked=marked[0])
                new[now] = new[now]._replace(marked=marked[1])
                unpaired = now + 1
                break
    yield from old + new


def _marked(old: str, new: str, comparison: Comparison) -> tuple[str, str] | None:
    """None for lines that have too little in common for marks to help."""
    if max(len(old), len(new)) > MAX_MARKED or not comparison.afford(10 * len(old + new)):
        return None
    words = stretches(_WORD.findall(old), _WORD.findall(new), comparison)
    shared = sum(len("".join(each.old).strip()) for each in words if each.same)
    if 2 * shared < min(len(old.strip()), len(new.strip())):
        return None
    return (
        "".join(_mark(each.old, each.same) for each in words),
        "".join(_mark(each.new, each.same) for each in words),
    )


def _mark(words: list[str], same: bool) -> str:
    text = escaped("".join(words))
    return text if same or not text else f"<mark>{text}</mark>"


def _ending(line: str) -> str:
    return "CRLF" if line.endswith("\r\n") else "LF" if line.endswith("\n") else "no line break"


def _draw(lines: Sequence[Line], *, say_endings: bool) -> str:
    rows, marks = [], count()
    for line in lines:
        ending = _ending(line.text) if say_endings and line.tag != "div" else "LF"
        said = "" if ending == "LF" else f' data-ending="{ending}"'
        text = line.marked or escaped(line.text, marks)
        rows.append(f'<{line.tag} class="code-line"{said}{hanging(line.text)}>{text}</{line.tag}>')
    return "".join(rows)
