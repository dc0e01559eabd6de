"""These tests run only under bin/test-servers, which names a running server for them."""

import os
from pathlib import Path

import pytest

from tests.servers import NAME_VARIABLE, RECORDS_VARIABLE, URL_VARIABLE

if NAME_VARIABLE not in os.environ:
    collect_ignore_glob = ["*"]


@pytest.fixture(scope="session")
def server():
    """Tests go by the name, to say what they expect of each server. The product never does."""
    return os.environ[NAME_VARIABLE]


@pytest.fixture(scope="session")
def credentials(server):
    """The inbox's settings for this server."""
    from tests.servers.auth import INBOX_KEY, TENANT

    return {"api_key": INBOX_KEY, "headers": [*TENANT.items()]} if server == "custom-auth" else {}


@pytest.fixture(scope="session")
def deployment():
    from tests.servers.outside import AnyServer

    deployment = AnyServer(os.environ[URL_VARIABLE], Path(os.environ[RECORDS_VARIABLE]))
    with deployment.client:
        yield deployment


@pytest.fixture
def open_desk(open_desk, credentials):
    return lambda graph, **settings: open_desk(graph, **credentials | settings)


@pytest.fixture(autouse=True)
def table_row(request, record_property):
    record_property("row", request.node.get_closest_marker("row").args[0])


@pytest.fixture
def limited(record_property):
    """Puts a few words in the test's cell of the table, in place of "yes"."""
    return lambda words: record_property("limit", words)


def pytest_configure(config):
    config.addinivalue_line("markers", "row(title): the test's row in the table of servers")
