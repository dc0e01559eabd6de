import sqlite3

import pytest
from django.core.exceptions import ImproperlyConfigured

from inbox import environment

# SQLite is told to refuse these, as a build without them would.
WITHOUT = """
import sqlite3
connect = sqlite3.connect

def refuse(action, *names):
    return sqlite3.SQLITE_DENY if {"fts5", "json_each"} & set(names) else sqlite3.SQLITE_OK

def connect_to_less(*arguments, **options):
    connection = connect(*arguments, **options)
    connection.set_authorizer(refuse)
    return connection

sqlite3.connect = connect_to_less
from inbox.cli import main
raise SystemExit(main())
"""


def test_the_start_names_what_sqlite_lacks_before_any_table_is_made(fresh):
    fresh.command = [fresh.command[0], "-c", WITHOUT]
    said = fresh.refusal("serve", "--port", "0")
    assert f"({sqlite3.sqlite_version}) lacks what Review Inbox needs: FTS5, JSON. Install" in said
    assert not (fresh.data / "inbox.sqlite3").exists()


def test_a_sqlite_too_old_for_returning_is_refused(monkeypatch, tmp_path):
    class Old(sqlite3.Connection):
        def execute(self, statement):
            return super().execute(statement.replace("RETURNING", "UNKNOWN_WORD"))

    monkeypatch.setattr(sqlite3, "connect", Old)
    with pytest.raises(ImproperlyConfigured, match=r"needs: RETURNING\. .* 3\.35 or later"):
        environment.sqlite(tmp_path / "inbox.sqlite3")
