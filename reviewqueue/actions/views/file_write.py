"""A whole file, as numbered lines."""

from reviewqueue.actions.code import by_line, code_block, coloured, draw_lines, split_lines, text_of
from reviewqueue.actions.files import PATH, draw_path, file_name
from reviewqueue.actions.folds import Folds
from reviewqueue.actions.model import Call, Drawing, Headline, Role, View
from reviewqueue.display.text import counted

UNFOLDED = 60

# Pygments has hundreds more. These have been timed on text that is made to slow them.
LANGUAGES = {
    "bash": ("sh", "bash", "zsh"),
    "css": ("css",),
    "docker": ("dockerfile",),
    "go": ("go",),
    "html": ("html", "htm"),
    "ini": ("ini", "cfg"),
    "java": ("java",),
    "javascript": ("js", "mjs", "cjs", "jsx"),
    "json": ("json", "jsonl", "ipynb"),
    "markdown": ("md",),
    "python": ("py", "pyi"),
    "ruby": ("rb",),
    "rust": ("rs",),
    "sql": ("sql",),
    "toml": ("toml",),
    "typescript": ("ts", "tsx"),
    "xml": ("xml", "svg"),
    "yaml": ("yaml", "yml"),
}


def _size(call: Call) -> str:
    lines = len(split_lines(call.text("content")))
    return counted(lines, "line") if lines else "empty"


def headline(call: Call) -> Headline:
    return Headline(f"Write {file_name(call.text('path'))} ({_size(call)})")


def draw(call: Call, folds: Folds) -> Drawing:
    path, content = call.text("path"), call.text("content")
    suffix = file_name(path).rpartition(".")[2].lower()
    language = next((name for name, suffixes in LANGUAGES.items() if suffix in suffixes), "")
    lines = by_line(coloured(content, language))
    # The slack keeps a fold from holding only a few lines.
    cut = UNFOLDED if len(lines) > UNFOLDED * 1.25 else len(lines)
    body = draw_lines(lines[:cut])
    if rest := lines[cut:]:
        size = sum(len(text_of(line)) for line in rest)
        body += folds.add(counted(len(rest), "more line"), size, lambda: draw_lines(rest, cut + 1))
    facts = _size(call) + (", CRLF" if "\r\n" in content else "")
    head = f'{draw_path(path)} <span class="action-size">{facts}</span>'
    return Drawing(head, code_block(body, "is-numbered"))


VIEW = View(
    id="file_write",
    label="File write",
    names=("write_file", "Write"),
    roles=(PATH, Role("content", "Content", ("content", "text"))),
    headline=headline,
    draw=draw,
)
