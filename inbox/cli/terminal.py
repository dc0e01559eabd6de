"""Prints text that others wrote, so that it cannot move the cursor or pass for our own lines."""

from collections.abc import Mapping, Sequence

from rich.console import Console
from rich.table import Table
from rich.text import Text

from reviewqueue.display import visible
from reviewqueue.display.characters import mark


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
