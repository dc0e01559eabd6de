"""The client against the real inbox, with its worker."""

import asyncio
import re
import socket
import subprocess
import sys
import threading

import pytest
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.types import interrupt
from pydantic import BaseModel

from inbox.client import AsyncClient, Client, Closed, Refused, TimedOut, asking
from reviewqueue.decisions.decide import end_thread
from reviewqueue.lib.jsontext import MAX_BYTES
from tests.client import graphs, rebooking
from tests.rig.deployment import ROOT
from tests.rig.desk import WAIT_SECONDS
from tests.sources.ag_ui import wire

YES, NO = {"choice": "yes"}, {"choice": "no"}


class Limit(BaseModel):
    amount: int


def client_of(desk, kind=Client):
    return kind(desk.url, "rebookings", token=desk.token)


def example_in(page, name="inbox.client"):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    return next(block for block in blocks if name in block)


def test_the_ten_lines_run_an_agent_with_the_middleware(desk, tmp_path, monkeypatch, capsys):
    code = example_in("docs/reference/client.md")
    assert len(code.splitlines()) <= 10
    monkeypatch.setenv("INBOX_TOKEN", desk.token)
    agent = rebooking.build(tmp_path / "ledger", InMemorySaver())

    done = desk.meanwhile(exec, code.replace("http://127.0.0.1:8000", desk.url), {"agent": agent})
    assert desk.asked().thread.key == rebooking.WAYBILL
    assert not (tmp_path / "ledger").exists()
    desk.answer({"choice": "edit", "args": {"flight": "XY34"}})
    done()

    assert (tmp_path / "ledger").read_text() == "XY34\n"
    assert "Rebooked on XY34." in capsys.readouterr().out


def test_an_agent_killed_in_mid_wait_finds_its_item_and_rebooks_once(desk, tmp_path):
    command = [sys.executable, "-m", "tests.client.rebooking", desk.url, desk.token, tmp_path]
    with subprocess.Popen(command, cwd=ROOT) as first:
        try:
            item = desk.asked()
        finally:
            first.kill()
    desk.decide(item, {"choice": "approve"})

    for _ in range(2):
        with SqliteSaver.from_conn_string(f"{tmp_path}/checkpoints.db") as saver:
            agent, client = rebooking.build(tmp_path / "ledger", saver), client_of(desk)
            result = client.run(agent, rebooking.REQUEST, rebooking.CONFIG, timeout=WAIT_SECONDS)
        assert (len(result["messages"]), result["messages"][-1].text) == (4, "Rebooked on XY12.")
    assert (tmp_path / "ledger").read_text() == "XY12\n"
    assert list(desk.inbox.items.values_list("pk", "status")) == [(item.pk, "delivered")]


def test_a_node_that_asks_the_same_twice_gets_two_answers_async_too(desk):
    def limit(state):
        return {"got": [interrupt({"current": Limit(amount=1)}, response_schema=Limit).amount]}

    builder = graphs.in_turn(graphs.twice, limit, graphs.pay)
    graph = builder.compile(InMemorySaver(), interrupt_before=["pay"])
    running = client_of(desk, AsyncClient).run(graph, {}, rebooking.CONFIG)
    result = desk.meanwhile(asyncio.run, running)
    for answer in (YES, NO, {"choice": "submit", "value": {"amount": 7}}, YES):
        desk.answer(answer)

    assert result() == {"got": ["yes", "no", 7, "paid"]}
    items = desk.inbox.items.order_by("pk")
    assert [item.dialect for item in items] == [*["named_answers"] * 2, "schema", "named_answers"]


def test_a_question_gives_its_answer_however_falsy_or_raises(desk, monkeypatch):
    client, api = client_of(desk), desk.cast.admin.api()
    for value in (None, False):
        result = desk.meanwhile(client.ask, "Which?", key=f"falsy-{value}")
        desk.answer({"choice": "submit", "value": value})
        assert result() is value
    assert asyncio.run(client_of(desk, AsyncClient).ask("Which?", key="falsy-False")) is False

    with pytest.raises(TimedOut, match="still open"):
        client.ask("For nobody, once this gives up", timeout=0)
    with pytest.raises(TimedOut):
        client.ask("Pay 5?", key="invoice", timeout=0)
    assert desk.asked().title == "Pay 5?"
    with pytest.raises(TimedOut):
        client.ask("Pay 6?", key="invoice", timeout=0)

    async def give_up():
        call = asyncio.ensure_future(client_of(desk, AsyncClient).ask("For nobody either"))
        await asyncio.to_thread(polling.wait, WAIT_SECONDS)
        call.cancel()
        await asyncio.wait([call])

    polling, answer = threading.Event(), asking._answer
    monkeypatch.setattr(asking, "_answer", lambda *given: polling.set() or answer(*given))
    desk.meanwhile(asyncio.run, give_up())()
    assert desk.inbox.items.latest("pk").status == "superseded"

    polling.clear()
    result = desk.meanwhile(client.ask, "Pay 6?", key="invoice")
    polling.wait(WAIT_SECONDS)
    api("DELETE", f"/inboxes/rebookings/items/{desk.asked().pk}")
    with pytest.raises(Closed, match="withdrawn"):
        result()

    result = desk.meanwhile(client.ask, "Pay 7?")
    end_thread(desk.cast.admin.actor, desk.asked().pk, None)
    with pytest.raises(Closed, match="dismissed"):
        result()

    with pytest.raises(Refused, match="HTTP 401"):
        Client(desk.url, "rebookings", token="wrong").ask("Pay?")
    with pytest.raises(Refused, match=r"HTTP 413.*8 MB"):
        client.ask("x" * MAX_BYTES, timeout=WAIT_SECONDS)


def test_a_graph_stays_paused_while_the_inbox_is_unreachable():
    graph = graphs.in_turn(graphs.once, graphs.pay).compile(InMemorySaver())
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        client = Client(f"http://127.0.0.1:{closed.getsockname()[1]}", "rebookings", token="token")
        with pytest.raises(TimedOut, match="cannot be reached"):
            client.run(graph, {}, rebooking.CONFIG, timeout=0.05)
    assert graph.get_state(rebooking.CONFIG).next == ("once",)


def test_a_failing_inbox_is_asked_again_under_one_key_and_a_redirect_is_not_followed(monkeypatch):
    monkeypatch.setattr("inbox.client.exchange.FIRST_PAUSE_SECONDS", 0)
    with wire.serving("/api/v1/inboxes/rebookings/items") as server:
        client = Client(f"http://127.0.0.1:{server.server_port}", "rebookings", token="token")
        server.replies += [503, [wire.CUT], 429, 307, [b"<html>Sign in</html>"]]
        with pytest.raises(Refused, match="redirect"):
            client.ask("Pay?")
        assert server.requests == [server.requests[0]] * 4
        with pytest.raises(Refused, match="not Review Inbox's"):
            client.ask("Pay?")
