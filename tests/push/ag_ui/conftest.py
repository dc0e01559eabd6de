import pytest

from tests.push.ag_ui.desk import EndpointDesk
from tests.sources.ag_ui import wire


@pytest.fixture
def server():
    with wire.serving() as running:
        yield running


@pytest.fixture
def desk(cast, server):
    return EndpointDesk(cast, server.url, headers=[("Authorization", "Bearer endpoint-secret")])
