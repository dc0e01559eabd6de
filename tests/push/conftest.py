import pytest

from tests.push.agents import open_push_desk, receiving


@pytest.fixture
def desk(cast):
    return open_push_desk(cast)


@pytest.fixture
def receiver():
    with receiving() as receiver:
        yield receiver
