"""A command, with each step of a chain on a line of its own."""

from collections.abc import Iterator
from itertools import groupby

from reviewqueue.actions.code import Span, by_line, code_block, coloured, draw_lines, text_of
from reviewqueue.actions.folds import Folds
from reviewqueue.actions.hosts import hosts_in, look_alike_notes, user_name_notes
from reviewqueue.actions.model import Call, Drawing, Headline, Role, View
from reviewqueue.actions.statements import gap_notes, on_one_line
from reviewqueue.actions.word_order import orderly_start
from reviewqueue.display.text import counted


def headline(call: Call) -> Headline:
    command = call.text("command")
    quotes = () if "\n" in command else ("command",)
    return Headline(f"Run: {orderly_start(on_one_line(command))}", quotes)


def _steps(line: list[Span]) -> Iterator[list[Span]]:
    """Breaks after an operator, which is where a shell allows a line break too."""
    runs = [(look, text_of(run)) for look, run in groupby(line, key=lambda span: span[0])]
    step: list[Span] = []
    ended = False
    for look, text in runs:
        ended = ended and not (step[-1][1] == "&" and text.startswith(">"))
        if ended and (start := text.lstrip()):
            yield [*step, ("", text.removesuffix(start))]
            step, text, ended = [], start, False
        redirects = text == "&" and bool(step) and step[-1][1].endswith((">", "<"))
        if look == "operator" and text.endswith(("&", "|", ";")) and not redirects:
            look, ended = "joint", True
        # Pygments takes some commands for comments, so none is greyed out.
        step.append(("" if look == "comment" else look, text))
    yield step


def draw(call: Call, folds: Folds) -> Drawing:
    command = call.text("command")
    lines = by_line(coloured(command, "bash"))
    steps = [step for line in lines for step in _steps(line)]
    notes = look_alike_notes(hosts_in(command)) + user_name_notes(command) + gap_notes(command)
    if "\r\n" in command:
        notes.append("A line ends with a carriage return, which a shell reads as part of the line.")
    size = f' <span class="action-size">{counted(len(lines), "line")}</span>' if lines[1:] else ""
    body = code_block(draw_lines(steps, is_code=True), "is-steps")
    return Drawing(f"Shell command{size}", body, notes)


VIEW = View(
    id="shell",
    label="Shell command",
    names=("execute", "Bash", "bash", "shell", "terminal", "run_command", "execute_command"),
    roles=(Role("command", "Command", ("command", "commands", "cmd")),),
    headline=headline,
    draw=draw,
)
