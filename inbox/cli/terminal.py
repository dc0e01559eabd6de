"""Reads secrets, and prints others' text so that it cannot move the cursor or pass for ours."""

import sys
from collections.abc import Mapping, Sequence
from getpass import getpass

from rich.console import Console
from rich.table import Table
from rich.text import Text

from inbox import textfiles
from reviewqueue.display import visible
from reviewqueue.display.characters import mark
from reviewqueue.lib.errors import Invalid


def line_from_stdin(what: str) -> str:
    if sys.stdin.isatty():
        return getpass(f"Type the {what}: ")
    line = textfiles.read_stdin().strip("\r\n")
    if not line:
        raise Invalid(f"Standard input is empty. Pipe the {what} into this command.")
    if "\n" in line or "\r" in line:
        raise Invalid(f"Standard input has several lines. Give the {what} alone.")
    return line


def one_line(text: object) -> str:
    shown = visible(str(text))
    for character in "\r\n\t":
        shown = shown.replace(character, mark(character))
    return shown


def quoted(text: str) -> str:
    lines = visible(text).replace("\r\n", "\n").split("\n")
    return "\n".join(f"  | {line}" for line in lines)


def print_table(rows: Sequence[Mapping[str, object]]) -> None:
    table = Table(box=None, pad_edge=False)
    for name in rows[0]:
        table.add_column(name.upper(), overflow="fold")
    for row in rows:
        table.add_row(*(Text(one_line(cell)) for cell in row.values()))
    console = Console()
    # In a pipe, a row stays on one line.
    (console if console.is_terminal else Console(width=10_000)).print(table)
