import shutil
import uuid

import psycopg
import pytest

from tests.operations.installation import Installation
from tests.rig.postgres import Postgres
from tests.rig.programs import find_postgres


@pytest.fixture
def fresh(tmp_path):
    return Installation(tmp_path / "fresh")


@pytest.fixture(scope="session")
def _with_an_admin(tmp_path_factory, copy_migrated):
    installation = Installation(tmp_path_factory.mktemp("template"))
    copy_migrated(installation.data / "inbox.sqlite3")
    return installation.data, installation.admin_token()


@pytest.fixture
def installed(tmp_path, _with_an_admin):
    """An installation with an admin, whose API token is its `token`."""
    installation = Installation(tmp_path / "installed")
    data, installation.token = _with_an_admin
    shutil.copytree(data, installation.data)
    return installation


@pytest.fixture(scope="session")
def cluster():
    if find_postgres() is None:
        pytest.skip("PostgreSQL is not installed.")
    with Postgres() as running:
        yield running


@pytest.fixture
def empty_postgres(cluster):
    """The URL of a new database."""
    name = f"inbox_{uuid.uuid4().hex}"
    with psycopg.connect(cluster.url, autocommit=True) as session:
        session.execute(f"CREATE DATABASE {name}")
    return f"{cluster.url.rpartition('/')[0]}/{name}"
