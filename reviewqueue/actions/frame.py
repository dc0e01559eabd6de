"""What is around every view: its notes, the other arguments, and the raw ones."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from reviewqueue.actions.folds import Folds, fill_folds
from reviewqueue.actions.model import Call, Drawing, View
from reviewqueue.display import render_exact, render_line, render_value
from reviewqueue.display.text import counted


@dataclass(frozen=True)
class Framed:
    html: str  # Without its large folds. See `fill_folds`.
    folds: Folds

    @property
    def whole(self) -> str:
        return fill_folds(self.html, lambda number: self.folds.contents[number]())


def frame(view: View, call: Call) -> Framed:
    folds = Folds()
    size = len(json.dumps(call.args))
    raw = folds.add("Raw arguments", size, partial(render_exact, call.args), "action-raw")
    others = {key: value for key, value in call.args.items() if key not in call.keys.values()}
    under = f'<div class="action-others">{render_value(others)}</div>' if others else ""
    drawing = view.draw(call, folds)
    if others:  # A long body pushes them off the screen.
        more = f'<span class="action-size">{counted(len(others), "more argument")} below</span>'
        drawing = replace(drawing, head=f"{drawing.head} {more}")
    card = _card(drawing, raw, under)
    return Framed(f'<div class="action is-{view.id}">{card}</div>', folds)


def preview(view: View, call: Call) -> str:
    """What the fields of an edit do not show by themselves."""
    drawing = view.draw(call, Folds())
    if not view.previewed:
        return _notes(drawing.notes)
    left_out = '<p class="action-aside">These lines are in the fields above.</p>'
    return fill_folds(_card(drawing), lambda number: left_out)


def _card(drawing: Drawing, raw: str = "", under: str = "") -> str:
    top = f'<div class="action-head">{drawing.head}</div>{_notes(drawing.notes)}'
    return f'<div class="action-card">{top}{raw}{drawing.body}{under}</div>'


def _notes(notes: Sequence[str]) -> str:
    return "".join(f'<p class="action-note">{render_line(note)}</p>' for note in notes)
