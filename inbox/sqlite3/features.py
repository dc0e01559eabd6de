"""What we need of the SQLite that Python was built with. A build can leave some of it out."""

import sqlite3
from contextlib import closing

from django.core.exceptions import ImproperlyConfigured

# Each is tried, since no version number or list of options tells of them all.
NEEDED = {
    "FTS5": "CREATE VIRTUAL TABLE words USING fts5(text, tokenize=ascii, detail=none)",
    "JSON": "SELECT value FROM json_each('[1]')",
    "RETURNING": "INSERT INTO tried VALUES (1) RETURNING id",
    "ON CONFLICT": "INSERT INTO tried VALUES (1) ON CONFLICT (id) DO UPDATE SET id = excluded.id",
    "window functions": "SELECT row_number() OVER (ORDER BY id) FROM tried",
    "FILTER": "SELECT count(*) FILTER (WHERE id > 0) FROM tried",
    "date functions": "SELECT julianday('2000-01-01')",
    "triggers": "CREATE TRIGGER t BEFORE DELETE ON tried BEGIN SELECT RAISE(ABORT, ''); END",
    "VACUUM INTO": "VACUUM INTO ':memory:'",
}


def require() -> None:
    if missing := [name for name, statement in NEEDED.items() if not _works(statement)]:
        raise ImproperlyConfigured(
            f"This Python's SQLite ({sqlite3.sqlite_version}) lacks what Review Inbox needs: "
            f"{', '.join(missing)}. Install a Python with SQLite 3.35 or later, built with FTS5 "
            "and JSON, such as the one from `uv python install`, or use the container. A server "
            "can also run on PostgreSQL (REVIEW_INBOX_DATABASE_URL), but backup and restore "
            "always need SQLite."
        )


def _works(statement: str) -> bool:
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as scratch:
        scratch.execute("CREATE TABLE tried (id INTEGER PRIMARY KEY)")
        try:
            scratch.execute(statement).fetchall()
        except sqlite3.DatabaseError:
            return False
    return True
