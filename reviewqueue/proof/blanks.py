import sqlite3
from collections.abc import Iterable


class Blanks:
    """The events whose contents are gone, until a later event says that it erased them.

    That can be most of the chain, so they are kept in a temporary database that spills to disk.
    """

    def __init__(self) -> None:
        self.store = sqlite3.connect("")
        self.store.execute("CREATE TABLE blank (sequence INTEGER PRIMARY KEY)")

    def add(self, sequence: int) -> None:
        self.store.execute("INSERT INTO blank VALUES (?)", [sequence])

    def explain(self, sequences: Iterable[object]) -> None:
        rows = ([str(each)] for each in sequences)
        self.store.executemany("DELETE FROM blank WHERE sequence = ?", rows)

    def first_unexplained(self) -> int | None:
        first: int | None = self.store.execute("SELECT min(sequence) FROM blank").fetchone()[0]
        return first

    def close(self) -> None:
        self.store.close()
