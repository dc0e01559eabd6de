"""An agent's text and values as HTML that hides nothing, runs nothing and loads nothing."""

from reviewqueue.display.characters import visible
from reviewqueue.display.diff import render_diff
from reviewqueue.display.exact import render_exact
from reviewqueue.display.prose import render_markdown
from reviewqueue.display.text import render_line, render_text
from reviewqueue.display.values import render_value

__all__ = [
    "render_diff",
    "render_exact",
    "render_line",
    "render_markdown",
    "render_text",
    "render_value",
    "visible",
]
