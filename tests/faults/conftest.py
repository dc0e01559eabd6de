import pytest

from tests.faults.site import Site
from tests.faults.stage import stage_on
from tests.rig.postgres import Postgres
from tests.rig.programs import find_postgres, skip_for_lack_of


@pytest.fixture(scope="package")
def postgres():
    if not find_postgres():
        skip_for_lack_of("PostgreSQL")
    with Postgres() as running:
        yield running


@pytest.fixture(scope="package")
def postgresql_site(postgres, tmp_path_factory):
    with Site(tmp_path_factory.mktemp("site"), postgres.url) as site:
        yield site


@pytest.fixture(scope="package")
def sqlite_site(tmp_path_factory, copy_migrated):
    folder = tmp_path_factory.mktemp("site")
    copy_migrated(folder / "data/inbox.sqlite3")
    with Site(folder) as site:
        yield site


@pytest.fixture
def on_postgresql(postgresql_site, deployment):
    with stage_on(postgresql_site, deployment) as stage:
        yield stage


@pytest.fixture
def on_sqlite(sqlite_site, deployment):
    with stage_on(sqlite_site, deployment) as stage:
        yield stage
