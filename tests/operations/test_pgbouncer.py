"""Behind a real PgBouncer in session mode, with its other settings as they come."""

import psycopg
import pytest
from django.db import DEFAULT_DB_ALIAS, OperationalError
from django.db.utils import ConnectionHandler

from inbox import environment
from tests.rig.pgbouncer import pgbouncer

TIMEOUTS = (
    "SELECT current_setting('lock_timeout'), current_setting('idle_in_transaction_session_timeout')"
)


@pytest.fixture(scope="module")
def through(cluster):
    with pgbouncer(cluster) as rewrite:
        yield rewrite


@pytest.fixture
def connect(tmp_path, django_db_blocker):
    """As the product does."""
    opened = []

    def connect_to(url):
        settings = {DEFAULT_DB_ALIAS: environment.database(url, tmp_path)}
        opened.append(ConnectionHandler(settings)[DEFAULT_DB_ALIAS])
        opened[-1].alias = "pooled"  # Django keeps one pool for each alias.
        return opened[-1]

    with django_db_blocker.unblock():
        yield connect_to
        for each in opened:
            each.close()
            each.close_pool()


def timeouts(database):
    with database.cursor() as cursor:
        return cursor.execute(TIMEOUTS).fetchone()


def test_both_timeouts_outlast_a_rollback_and_a_return_to_the_pool(
    through, empty_postgres, connect
):
    database = connect(through(empty_postgres))
    for _ in range(3):
        database.set_autocommit(False)
        assert timeouts(database) == ("5s", "15s")
        database.rollback()
        database.close()


def test_a_wait_for_a_lock_is_given_up(through, empty_postgres, connect):
    with psycopg.connect(empty_postgres) as holder:
        holder.execute("SELECT pg_advisory_lock(1)")
        with connect(through(empty_postgres)).cursor() as cursor:
            cursor.execute("SET statement_timeout = '30s'")
            with pytest.raises(OperationalError, match="lock timeout"):
                cursor.execute("SELECT pg_advisory_lock(1)")


def test_a_timeout_in_the_url_is_kept(empty_postgres, connect):
    assert timeouts(connect(f"{empty_postgres}?options=-c%20lock_timeout%3D9s")) == ("9s", "15s")


def test_a_restore_waits_for_its_clients_but_not_for_its_spare_sessions(
    through, empty_postgres, fresh
):
    fresh.set(DATABASE_URL=through(empty_postgres))
    with psycopg.connect(through(empty_postgres)) as one:
        one.execute("SELECT 1")
        assert "Another process" in fresh.refusal("restore", "--after-pg-restore")
    # PgBouncer now keeps two sessions, and the command takes only one.
    assert "holds no data" in fresh.refusal("restore", "--after-pg-restore")
