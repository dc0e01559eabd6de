from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from django.db import DatabaseError
from django.db.utils import ConnectionHandler

from inbox import environment
from inbox.sqlite3 import base
from inbox.sqlite3.write_queue import WriteQueue
from tests.rig.desk import eventually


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


def test_writers_go_in_the_order_they_came_however_the_one_before_ended(connect):
    first = connect()
    first.cursor().execute("CREATE TABLE turns (number)")
    first.set_autocommit(False, force_begin_transaction_with_broken_autocommit=True)
    queue = base._turns[first.settings_dict["NAME"]]._waiting

    def write(number):
        mine = connect()
        if number % 2:
            mine.set_autocommit(False, force_begin_transaction_with_broken_autocommit=True)
        mine.cursor().execute("INSERT INTO turns VALUES (%s)", [number])
        {1: mine.rollback, 3: mine.commit}.get(number, mine.close)()

    with ThreadPoolExecutor(7) as pool:
        writers = []
        for number in range(7):
            writers.append(pool.submit(write, number))
            eventually(lambda number=number: len(queue) == number + 2)
        first.commit()
    assert [each.exception() for each in writers] == [None] * 7
    assert first.cursor().execute("SELECT * FROM turns").fetchall() == [
        (0,),
        (2,),
        (3,),
        (4,),
        (6,),
    ]


def test_a_turn_that_is_given_up_on_holds_nobody_up():
    turns = WriteQueue()

    assert [turns.take(0), turns.take(0)] == [True, False]
    turns.end()
    assert turns.take(0)
