from contextlib import ExitStack, closing

import pytest

from reviewqueue import sources
from reviewqueue.sources.base import Target
from tests.sources.stub import serving


@pytest.fixture
def stack():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def serve(stack):
    return lambda answer, tls=None: stack.enter_context(serving(answer, tls))


@pytest.fixture
def connect(stack):
    def connect(url, **settings):
        return stack.enter_context(closing(sources.connect("langgraph", Target(url, **settings))))

    return connect
