import pytest

from reviewqueue.core.access import OPERATOR
from reviewqueue.inboxes import reasons
from tests.cli.conftest import cli  # noqa: F401


@pytest.fixture
def with_reasons(inbox):
    lists = {"refusing": ["Already paid", "Unknown supplier"], "editing": ["Wrong amount"]}
    reasons.save(OPERATOR, inbox, lists)
