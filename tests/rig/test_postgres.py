import psycopg
import pytest

from tests.rig.postgres import Postgres
from tests.rig.programs import find_postgres, skip_for_lack_of


def test_a_restart_drops_connections_and_keeps_data():
    if not find_postgres():
        skip_for_lack_of("PostgreSQL")
    with Postgres() as postgres, psycopg.connect(postgres.url, autocommit=True) as before:
        before.execute("create table kept as select 7")
        postgres.restart()
        with pytest.raises(psycopg.OperationalError):
            before.execute("select 1")
        with psycopg.connect(postgres.url) as after:
            assert after.execute("select * from kept").fetchall() == [(7,)]
    assert not postgres.folder.exists()
