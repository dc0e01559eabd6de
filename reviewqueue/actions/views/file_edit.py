"""A change to a file, as a diff."""

from reviewqueue.actions.code import code_block, split_lines
from reviewqueue.actions.comparing import Budget, Stretch, stretches
from reviewqueue.actions.diff_lines import draw_diff
from reviewqueue.actions.files import PATH, draw_path, file_name
from reviewqueue.actions.folds import Folds
from reviewqueue.actions.model import Call, Drawing, Headline, Role, Shape, View
from reviewqueue.display import render_value
from reviewqueue.display.diff import Comparison
from reviewqueue.lib.jsontext import Json, JsonObject

MAX_EDITS = 100

_PAIRS = (("oldText", "newText"), ("old_string", "new_string"))


def _pair(edit: Json) -> tuple[str, str] | None:
    """The keys of the old text and the new."""
    if not isinstance(edit, dict):
        return None
    found = [pair for pair in _PAIRS if all(isinstance(edit.get(key), str) for key in pair)]
    return found[0] if len(found) == 1 else None


def _is_edits(value: Json) -> bool:
    return isinstance(value, list) and 0 < len(value) <= MAX_EDITS and all(map(_pair, value))


def _edits(call: Call) -> list[tuple[str, str, JsonObject]]:
    """The old text, the new, and whatever else an entry of a list holds."""
    if "edits" not in call:
        return [(call.text("old"), call.text("new"), {})]
    return [
        (str(edit[pair[0]]), str(edit[pair[1]]), {k: v for k, v in edit.items() if k not in pair})
        for edit in call.records("edits")
        if (pair := _pair(edit))
    ]


def _diff(old: str, new: str, budget: Budget) -> list[Stretch]:
    # These are mostly pieces of a file, whose last line is not changed by a line added after it.
    if not any(text.endswith(("\n", "\r")) for text in (old, new)):
        ending = "\r\n" if "\r\n" in old and "\r\n" in new else "\n"
        old, new = old and old + ending, new and new + ending
    return stretches(split_lines(old), split_lines(new), budget)


def _counts(diffs: list[list[Stretch]]) -> tuple[str, str]:
    changed = [each for diff in diffs for each in diff if not each.same]
    added, removed = sum(len(each.new) for each in changed), sum(len(each.old) for each in changed)
    return f"+{added:,}", f"\N{MINUS SIGN}{removed:,}"


def headline(call: Call) -> Headline:
    budget = Budget()
    added, removed = _counts([_diff(old, new, budget) for old, new, _ in _edits(call)])
    return Headline(f"Edit {file_name(call.text('path'))} ({added} {removed})")


def draw(call: Call, folds: Folds) -> Drawing:
    edits, budget, within_lines = _edits(call), Budget(), Comparison()
    diffs = [_diff(old, new, budget) for old, new, _ in edits]
    body, notes = "", []
    for number, ((old, new, others), diff) in enumerate(zip(edits, diffs, strict=True), 1):
        which = f"Edit {number}: " if len(edits) > 1 else ""
        if which:
            body += f'<p class="action-aside">Edit {number} of {len(edits)}</p>'
        body += code_block(draw_diff(diff, folds, within_lines), "is-diff")
        if others:
            body += f'<div class="action-others">{render_value(others)}</div>'
        if (others if "edits" in call else call.args).get("replace_all") is True:
            notes.append(f"{which}Every occurrence in the file is replaced, not only one.")
        if old == new:
            notes.append(f"{which}The old text and the new are the same.")
        elif not old:
            notes.append(f"{which}The old text is empty.")
    if budget.ran_out:
        notes.append("Too much differs to compare it all. Some unchanged lines show as replaced.")
    added, removed = _counts(diffs)
    counts = f'<span class="is-added">{added}</span> <span class="is-removed">{removed}</span>'
    head = f'{draw_path(call.text("path"))} <span class="action-size">{counts}</span>'
    return Drawing(head, body, notes)


VIEW = View(
    id="file_edit",
    label="File edit",
    names=("edit_file", "Edit", "MultiEdit"),
    roles=(
        PATH,
        Role("old", "Old text", ("old_string",), required=False),
        Role("new", "New text", ("new_string",), required=False),
        Role(
            "edits",
            "Edits, in place of old and new text",
            ("edits",),
            Shape("a list of oldText and newText", _is_edits),
            required=False,
        ),
    ),
    headline=headline,
    draw=draw,
    previewed=True,
    accepts=lambda call: call.keys.keys() - {"path"} in ({"old", "new"}, {"edits"}),
)
