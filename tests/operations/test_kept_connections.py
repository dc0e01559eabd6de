from contextlib import suppress

import pytest
from django.db import DatabaseError
from django.db.utils import ConnectionHandler

from inbox import environment
from inbox.sqlite3 import base


@pytest.fixture
def connect(tmp_path, monkeypatch, django_db_blocker):
    monkeypatch.setattr(base.DatabaseWrapper, "keeps_connections", True)
    settings = environment.sqlite(tmp_path / "kept.sqlite3") | {"ENGINE": "inbox.sqlite3"}
    with django_db_blocker.unblock():
        yield lambda: ConnectionHandler({"default": dict(settings)})["default"]
    base._close_all()


def test_a_kept_connection_sees_what_was_written_since_its_half_read_result(connect):
    reader, writer = connect(), connect()
    writer.cursor().execute("CREATE TABLE numbers AS VALUES (1), (2), (3)")
    half_read = reader.cursor().execute("SELECT * FROM numbers")
    kept = reader.connection
    assert half_read.fetchone() == (1,)
    reader.close()

    writer.cursor().execute("DELETE FROM numbers")

    later = connect()
    assert later.cursor().execute("SELECT * FROM numbers").fetchall() == []
    assert later.connection is kept


@pytest.mark.parametrize("last", ["BEGIN IMMEDIATE", "SELECT * FROM nothing_at_all"])
def test_one_in_a_transaction_or_in_error_is_not_kept(connect, last):
    first = connect()
    with suppress(DatabaseError):
        first.cursor().execute(last)
    spoilt = first.connection
    first.close()

    second = connect()
    second.cursor().execute("BEGIN IMMEDIATE")

    assert second.connection is not spoilt
    second.close()
