"""An agent at its limit, against the real inbox."""

import httpx
import pytest
from django.db import connection

from inbox.client import Approvals, Client, TimedOut, ToolCall, exchange, waiting
from reviewqueue.models import Inbox, Item
from tests.faults import proxy as faults
from tests.rig.desk import eventually


@pytest.fixture
def full(desk):
    Inbox.objects.update(max_open_items=1)
    approvals = Approvals(desk.url, desk.inbox.slug, token=desk.token, wait=0)
    assert approvals.request(ToolCall("pay", {"amount": 1})).outcome == "waiting"
    return approvals


def test_a_call_that_cannot_be_asked_about_does_not_run(desk, full):
    verdict = full.request(ToolCall("pay", {"amount": 2}))
    assert (bool(verdict), verdict.outcome) == (False, "failed")
    assert "max_open_items" in verdict.message
    with pytest.raises(TimedOut, match="max_open_items"):
        Client(desk.url, desk.inbox.slug, token=desk.token).ask("Go on?", timeout=0)
    assert Item.objects.count() == 1


@pytest.mark.parametrize("caller", ["client", "approvals"])
def test_it_waits_as_long_as_it_is_told_and_then_asks(desk, full, monkeypatch, caller):
    pauses, first = [], Item.objects.get().pk

    async def sleep(self, seconds):
        pauses.append(seconds)
        Inbox.objects.update(max_open_items=2)
        connection.close()

    def ask():
        if caller == "client":
            return Client(desk.url, desk.inbox.slug, token=desk.token).ask("Go on? (yes/no)")
        return full.request(ToolCall("pay", {"amount": 2}), wait=60)

    monkeypatch.setattr(waiting.Blocking, "sleep", sleep)
    finished = desk.meanwhile(ask)
    item = eventually(Item.objects.exclude(pk=first).first, "the second question")
    desk.decide(item, {"choice": "yes" if caller == "client" else "approve"})
    assert finished()
    assert 30 <= pauses[0] <= 37.5


def test_a_poll_that_is_retried_is_held_only_for_the_time_that_is_left():
    paths, item = [], faults.answer(200, b'{"id": 1, "status": "open"}')

    def choose(request):
        paths.append(request.path)
        return faults.answer(503, retry_after="3") if len(paths) == 2 else item

    with faults.Proxy("http://unused.invalid") as proxy:
        proxy.choose = choose
        verdict = Approvals(proxy.url, "tools", token="token", wait=0.5).request(ToolCall("a", {}))

    assert (verdict.outcome, paths[2:]) == ("waiting", [paths[0] + "/1/answer?wait=0.00"])


@pytest.mark.parametrize("given", ["", "-5", "soon", "inf", "Wed, 21 Oct 2026 07:28:00 GMT"])
def test_a_retry_after_that_is_no_number_of_seconds_is_ignored(given):
    assert exchange.retry_after(httpx.Response(503, headers={"Retry-After": given})) == 0
