"""The frameworks take seconds to import, so tests import them only when they run."""

import pytest

from inbox.client import AsyncApprovals
from tests.rig.desk import WAIT_SECONDS


@pytest.fixture(autouse=True)
def nothing_calls_home(monkeypatch):
    for name in ("OPENAI_AGENTS_DISABLE_TRACING", "PYDANTIC_AI_NO_VERSION_CHECK", "DO_NOT_TRACK"):
        monkeypatch.setenv(name, "1")


@pytest.fixture
def approvals(desk, monkeypatch):
    monkeypatch.setenv("INBOX_TOKEN", desk.token)
    return AsyncApprovals(desk.url, desk.inbox.slug, wait=WAIT_SECONDS)
