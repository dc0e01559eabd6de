import pytest

from tests.client.pushed import PushDesk


@pytest.fixture
def desk(cast, site, worker):
    with PushDesk(cast, site) as opened:
        yield opened
