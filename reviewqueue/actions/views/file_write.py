"""A whole file, as numbered lines."""

from reviewqueue.actions.files import PATH, file_name, split_lines
from reviewqueue.actions.model import Call, Headline, Role, View
from reviewqueue.display.text import counted


def _size(call: Call) -> str:
    lines = len(split_lines(call.text("content")))
    return counted(lines, "line") if lines else "empty"


def headline(call: Call) -> Headline:
    return Headline(f"Write {file_name(call.text('path'))} ({_size(call)})")


VIEW = View(
    id="file_write",
    label="File write",
    names=("write_file", "Write"),
    roles=(PATH, Role("content", "Content", ("content", "text"))),
    headline=headline,
)
