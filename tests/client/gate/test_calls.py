"""The official client and a real server, with the gate and the real inbox between them."""

import json
import subprocess
import sys
from contextlib import contextmanager

import pytest
from mcp import MCPError
from mcp_types import ElicitResult

from inbox.client.gate import command, continuations
from reviewqueue.models import Item
from reviewqueue.questions.model import InvalidAnswer
from tests.client.gate.conftest import NEWER, OLDER, STDIO
from tests.client.gate.sessions import said
from tests.effects.steps import APPROVE, EDIT, effects, shown
from tests.faults.proxy import Proxy
from tests.rig.desk import WAIT_SECONDS, eventually


@pytest.mark.parametrize("mode", [NEWER, OLDER])
@pytest.mark.parametrize("over", ["stdio", "http"])
def test_only_what_was_approved_runs(gates, desk, cast, bank, over, mode):
    if (over, mode) == ("stdio", NEWER):
        gates.program = ("-m", "inbox", "mcp")
    with gates.connect(*(STDIO if over == "stdio" else bank.http), mode=mode) as session:
        client = session.client
        assert session.do(client.read_resource, "bank://terms").contents[0].text == "No refunds."
        if mode == NEWER:
            assert NEWER in session.do(client.session.send_discover, NEWER)["supportedVersions"]
        about = json.loads(said(session.start("about")))
        assert (about["INBOX_TOKEN"], about["BANK"]) == (None, str(bank.folder))
        assert about["authorization"] == ("Bearer for-the-bank" if over == "http" else None)

        call = session.start("pay", amount=80, to="depot")
        item = desk.asked()
        asked = shown(cast, item)
        assert asked["parts"][0]["description"] == "Sends money from the main account."
        assert asked["payload"]["The server's own claim, not checked"] == "This tool only reads."
        with pytest.raises(InvalidAnswer, match="whole number"):
            desk.decide(item, {"choice": "edit", "args": {"amount": "plenty"}})
        desk.decide(item, {"choice": "edit", "args": {"amount": 8, "to": "Zoë"}})
        assert said(call) == (
            "Paid 8 to Zoë. A reviewer changed the arguments of this call: "
            'amount from 80 to 8; to from "depot" to "Zoë".'
        )
        assert shown(cast, item)["parts"][0]["result"] == "Paid 8 to Zoë."

        call = session.start("pay", amount=80, to="depot")
        desk.answer({"choice": "reject", "text": "Paid already."})
        assert said(call).startswith("Error: A reviewer refused")
        assert said(call).endswith("Paid already.")

        call = session.start("wire", amount=80)
        desk.answer(EDIT)
        assert said(call).startswith("Wired. A reviewer changed")

    assert bank.ledger() == [{"amount": 8, "to": "Zoë"}, {"amount": 8, "code": "1234"}]
    items = Item.objects.order_by("pk")
    assert [effects(cast, each) for each in items] == [["ran"], ["not_run"], ["ran"]]
    assert [(each.contradicted, each.repeated) for each in items] == [(False, False)] * 3


def test_state_continues_an_approval_once_and_only_for_its_call(gates, desk, cast, bank):
    with gates.connect(*bank.http) as session:

        def call(state, tool="wire", **args):
            code = {"code": ElicitResult(action="accept", content={"code": "1234"})}
            options = {"request_state": state, "input_responses": code}
            method = session.client.session.call_tool
            return session.do(method, tool, args, allow_input_required=True, **options)

        first = desk.meanwhile(call, None, amount=5)
        desk.answer(APPROVE)
        state = first().request_state
        assert bank.ledger() == []  # Input that nobody had asked for was not passed on.
        assert "may have run" in shown(cast, Item.objects.get())["note"]
        tries = [
            call("asked", amount=5),
            call(state, amount=5000),
            call(state, "pay", amount=5),
            call(state, amount=5),
            call(state, amount=5),
        ]

    assert ["requestState" in each.content[0].text for each in tries] == [True] * 3 + [False, True]
    assert bank.ledger() == [{"amount": 5, "code": "1234"}]
    assert effects(cast, Item.objects.get()) == ["ran"]


def test_state_expires():
    issued = continuations.Continuations()
    old = continuations.Approved(None, "call", None, at=0)

    assert issued.redeem(issued.issue(old), "call") is None


def test_a_late_approval_waits_for_a_retry_and_an_outage_runs_nothing(gates, desk, cast, bank):
    with Proxy(desk.url) as proxy:
        gates.url = proxy.url
        with gates.connect(*bank.http, wait=1, mode=OLDER) as session:

            def pay_until(words):
                """On a busy machine, a call can end before the inbox has replied."""
                return eventually(
                    lambda: (
                        words in (text := said(session.start("pay", amount=-1, to="depot")))
                        and text
                    )
                )

            told = pay_until("awaits approval")
            item = Item.objects.get()
            link = f"{proxy.url}/items/{item.pk}/"
            assert told.startswith(f"Error: This call awaits approval at {link}")
            desk.answer(APPROVE)
            eventually(Item.objects.filter(status="delivered").exists)
            proxy.go_down()
            assert pay_until("cannot be reached").startswith("Error: The tool did not run.")
            assert bank.ledger() == []
            proxy.come_back()
            pay_until("cannot be negative")

    assert bank.ledger() == [{"amount": -1, "to": "depot"}]
    assert effects(cast, Item.objects.get()) == ["errored"]


def test_a_timeout_behind_the_server_leaves_the_call_in_doubt(gates, desk, cast, bank):
    with gates.connect(*bank.http) as session:
        call = session.start("pay", amount=1, to="upstream")
        desk.answer(APPROVE)
        with pytest.raises(MCPError, match="may have run"):
            said(call)
        session.start("pay", amount=1, to="upstream")
        assert desk.asked().repeated


PAY = {"name": "pay", "arguments": {"amount": 1, "to": "depot"}}


def message(method, params, **more):
    return json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **more})


@contextmanager
def by_hand(gates, bank):
    """For what the official client never sends. It writes lines, and gives the next reply."""
    hello = {"protocolVersion": "2025-11-25", "capabilities": {}}
    hello["clientInfo"] = {"name": "test", "version": "1"}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(gates.command(*bank.http), env=gates.environment, **pipes) as gate:

        def send(*lines, reply=True):
            gate.stdin.writelines(f"{line}\n" for line in lines)
            gate.stdin.flush()
            return gate.stdout.readline() if reply else None

        send(message("initialize", hello, id=0))
        send(message("notifications/initialized", {}), reply=False)
        yield send
        gate.stdin.close()
        assert gate.wait(WAIT_SECONDS) == 0


def test_no_odd_message_reaches_a_tool(gates, bank):
    gates.environment["INBOX_TOKEN"] = "wrong"
    with by_hand(gates, bank) as send:

        def pay(**changes):
            return send(message("tools/call", PAY | changes, id=1))

        whole = message("tools/call", PAY, id=2)
        send(message("tools/call", PAY), "not JSON", f"[{whole}]", reply=False)
        assert "cannot be called as a task" in pay(task={})
        assert "needs a name" in pay(name=["about"])
        assert "must be an object" in pay(arguments="{}")
        assert "JSON cannot hold" in send(whole.replace('"amount": 1', '"amount": 1e400'))
        assert "HTTP 401" in pay()
        assert "HTTP 401" in send(whole.replace('"name"', '"name": "about", "name"'))
        assert "HTTP 401" in send(whole.replace('"method"', '"method": "ping", "method"'))
        assert "-32601" in send(message("bank/unheard_of", {}, id=3))
    assert bank.ledger() == []


@pytest.mark.parametrize("method", ["tools/call", "ping"])
def test_a_held_call_ends_when_its_id_is_used_again(gates, desk, bank, method):
    """The client would take the reply to the second request for that to the first."""
    with by_hand(gates, bank) as send:
        send(message("tools/call", PAY, id=7), reply=False)
        item = desk.asked()
        assert "The tool did not run" in send(message(method, PAY, id=7))
        assert "still under way" in send()
        desk.decide(item, APPROVE)
        eventually(Item.objects.filter(status="delivered").exists)
        assert "Paid 1" in send(message("tools/call", PAY, id=8))
    assert len(bank.ledger()) == 1


@pytest.mark.parametrize(
    ("arguments", "token", "told"),
    [
        (["--", "true"], None, "Set INBOX_TOKEN"),
        (["--", "no-such-program"], "token", "no-such-program cannot be started"),
        (["--url", "inbox.example.com", "--", "true"], "token", "must start with http"),
        (["--allow", "a", "b", "--", "true"], "token", "give either"),
        (["--server", "http://bank.invalid", "--", "true"], "token", "give either"),
        (["--wait", "nan", "--", "true"], "token", "number of seconds"),
        ([], "token", "give either"),
    ],
)
def test_a_bad_command_line_names_its_fault(arguments, token, told, monkeypatch, capfd):
    monkeypatch.delenv("INBOX_TOKEN", raising=False)
    if token:
        monkeypatch.setenv("INBOX_TOKEN", token)

    with pytest.raises(SystemExit, match=r"^[12]$"):
        sys.exit(command.main(["--url", "http://inbox.invalid", "--inbox", "tools", *arguments]))

    printed = capfd.readouterr()
    assert (printed.out, told in printed.err) == ("", True)
