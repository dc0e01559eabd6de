"""Asking, waiting, spending and reporting, against the real inbox with its worker."""

import asyncio
import time

import pytest

from inbox.client import Approvals, AsyncApprovals, ToolCall
from inbox.client import approvals as module
from reviewqueue.models import Item
from tests.client.test_clients import example_in
from tests.effects.steps import APPROVE, EDIT, effects, shown
from tests.faults import proxy as faults
from tests.rig.desk import WAIT_SECONDS, eventually

PAY = ToolCall("pay", {"amount": 80, "to": "depot"})


def approvals_of(desk, wait=WAIT_SECONDS, kind=Approvals, url=None):
    return kind(url or desk.url, desk.inbox.slug, token=desk.token, wait=wait)


def test_the_documented_function_runs_as_edited_and_then_asks_again(desk, cast, monkeypatch):
    monkeypatch.setenv("INBOX_TOKEN", desk.token)
    ran = []
    names = {"refund": lambda **args: ran.append(args) or "Refunded."}
    exec(
        example_in("docs/reference/client.md", "Approvals").replace(
            "http://127.0.0.1:8000", desk.url
        ),
        names,
    )
    said = []
    for answer in (EDIT, {"choice": "reject", "text": "Paid already."}, APPROVE):
        finished = desk.meanwhile(names["gated_refund"], amount=80, to="depot")
        desk.answer(answer)
        said.append(finished())

    assert ran == [{"amount": 8, "to": "depot"}, {"amount": 80, "to": "depot"}]
    assert "amount from 80 to 8." in said[0]
    assert "Paid already." in said[1]
    items = desk.inbox.items.order_by("pk")
    assert [effects(cast, each) for each in items] == [["ran"], ["not_run"], ["ran"]]
    assert not items.filter(contradicted=True).exists()


def test_a_late_approval_goes_to_one_retry_although_replies_are_lost(desk, monkeypatch):
    monkeypatch.setattr(module, "GRACE_SECONDS", WAIT_SECONDS)  # For a busy machine.
    first = approvals_of(desk, wait=0).request(PAY)
    assert (bool(first), first.outcome) == (False, "waiting")
    assert f"{desk.url}/items/{first.item_id}/" in first.message

    async def retries(url):
        joined, approvals = asyncio.Queue(), approvals_of(desk, kind=AsyncApprovals, url=url)
        calls = asyncio.gather(*(approvals.request(PAY, on_asked=joined.put_nowait) for _ in "abc"))
        assert {await joined.get() for _ in "abc"} == {f"{url}/items/{first.item_id}/"}
        await asyncio.to_thread(desk.meanwhile(desk.answer, APPROVE))
        return await calls

    with faults.Proxy(desk.url) as proxy:
        for step in ("push", "wait", "spend", "spend", "spend"):
            proxy.stage(step, faults.drop_reply)
        verdicts = asyncio.run(retries(proxy.url))

    assert proxy.staged == []
    assert [each.args for each in verdicts if each] == [PAY.args]
    assert all("Another call has spent" in each.message for each in verdicts if not each)
    assert Item.objects.count() == 1


def test_calls_with_keys_are_shown_together_and_run_only_once(desk, cast):
    calls = [ToolCall("pay", PAY.args, key=key, editable=False) for key in "ab"]
    finished = desk.meanwhile(approvals_of(desk).request_all, calls)
    eventually(lambda: Item.objects.count() == 2)
    for item in Item.objects.all():
        offered = [choice["id"] for choice in shown(cast, item)["parts"][0]["choices"]]
        assert offered == ["approve", "reject"]
        desk.decide(item, APPROVE)

    assert list(map(bool, finished())) == [True, True]
    assert list(map(bool, approvals_of(desk).request_all(calls))) == [False, False]
    assert Item.objects.count() == 2
    wrong = Approvals(desk.url, desk.inbox.slug, token="wrong").request(PAY)
    assert (bool(wrong), "HTTP 401" in wrong.message) == (False, True)


def trickle(exchange):
    """For ever, and too often for a read to time out."""
    exchange.client.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 99999999\r\n\r\n")
    while True:
        exchange.client.sendall(b" ")
        time.sleep(0.01)


def deciding(decision):
    body = f'{{"id": 1, "status": "delivered", "resume": {{"decisions": [{decision}]}}}}'
    return faults.answer(200, body.encode())


@pytest.mark.parametrize("kind", [Approvals, AsyncApprovals])
@pytest.mark.parametrize(
    ("fault", "said"),
    [
        (faults.drop_request, "cannot be reached"),
        (faults.answer(503), "HTTP 503. Staged."),
        (faults.html(200), "not Review Inbox's"),
        (trickle, "did not reply in time"),
        (deciding('{"type": "respond"}'), "none of those offered"),
        (
            deciding('{"type": "edit", "edited_action": {"name": "wipe", "args": {}}}'),
            "none of those offered",
        ),
    ],
)
def test_it_fails_closed_and_says_why(kind, fault, said, monkeypatch):
    if fault is trickle:
        monkeypatch.setattr("inbox.client.exchange.REPLY_SECONDS", 0.1)
    with faults.Proxy("http://unused.invalid") as proxy:
        proxy.choose = lambda exchange: fault
        verdict = kind(proxy.url, "tools", token="token", wait=0).request(PAY)
        verdict = asyncio.run(verdict) if kind is AsyncApprovals else verdict

    assert (bool(verdict), verdict.outcome, verdict.args) == (False, "failed", {})
    assert said in verdict.message
