"""A change to a file, as a diff."""

from reviewqueue.actions.comparing import Stretch, stretches
from reviewqueue.actions.files import PATH, file_name, split_lines
from reviewqueue.actions.model import Call, Headline, Role, Shape, View
from reviewqueue.display.diff import Comparison
from reviewqueue.lib.jsontext import Json

_PAIRS = (("oldText", "newText"), ("old_string", "new_string"))


def _pair(edit: Json) -> tuple[str, str] | None:
    """The keys of the old text and the new."""
    if not isinstance(edit, dict):
        return None
    found = [pair for pair in _PAIRS if all(isinstance(edit.get(key), str) for key in pair)]
    return found[0] if len(found) == 1 else None


def _is_edits(value: Json) -> bool:
    return isinstance(value, list) and bool(value) and all(map(_pair, value))


def _texts(call: Call) -> list[tuple[str, str]]:
    if "edits" not in call:
        return [(call.text("old"), call.text("new"))]
    edits = call.records("edits")
    return [(str(each[pair[0]]), str(each[pair[1]])) for each in edits if (pair := _pair(each))]


def _diffs(call: Call) -> list[list[Stretch]]:
    comparison = Comparison()
    return [stretches(split_lines(old), split_lines(new), comparison) for old, new in _texts(call)]


def headline(call: Call) -> Headline:
    changed = [each for diff in _diffs(call) for each in diff if not each.same]
    added, removed = sum(len(each.new) for each in changed), sum(len(each.old) for each in changed)
    return Headline(f"Edit {file_name(call.text('path'))} (+{added:,} \N{MINUS SIGN}{removed:,})")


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
    accepts=lambda call: call.keys.keys() - {"path"} in ({"old", "new"}, {"edits"}),
)
