"""Whatever dies at whichever step, no call runs twice, unapproved, or with other arguments."""

import json
import os
import signal
import subprocess
import sys
from contextlib import ExitStack

import pytest
from mcp import MCPError

from reviewqueue.models import Item
from tests.client.gate import sessions
from tests.client.gate.conftest import NEWER, OLDER, STDIO, has_ended
from tests.client.gate.sessions import said
from tests.effects.steps import APPROVE, EDIT, REJECT, effects, shown
from tests.faults import proxy as faults
from tests.rig.desk import eventually

# The request at which the gate is killed, whether the inbox still gets it, how often the tool has
# run by then, and what a retry through a new gate finds.
STEPS = [
    ("push", False, 0, "nothing"),
    ("push", True, 0, "its item"),
    ("wait", True, 0, "its item"),
    ("spend", False, 0, "its item"),
    ("spend", True, 0, "a repeat"),
    ("tool", False, 1, "a repeat"),
    ("report", False, 1, "a repeat"),
    ("report", True, 1, "a new item"),
]


def killing(pid, arrives):
    def fault(exchange):
        if arrives:
            exchange.forward()
        os.kill(pid, signal.SIGKILL)
        exchange.hang_up()

    return fault


def test_the_gate_is_killed_at_each_step(gates, desk, cast, bank):
    with faults.Proxy(desk.url) as proxy, ExitStack() as stack:
        gates.url = proxy.url
        session = stack.enter_context(gates.connect(*bank.http))
        for number, (step, arrives, runs, finds) in enumerate(STEPS):
            payee, before = f"{'slow' if step == 'tool' else 'depot'}-{number}", len(bank.ledger())
            earlier = Item.objects.count()
            said(session.start("about"))  # It has started, so the id is its own.
            if step != "tool":
                proxy.stage(step, killing(gates.pid, arrives))
            call = session.start("pay", amount=80, to=payee)
            if step != "push":
                desk.answer(EDIT)
            if step == "tool":
                eventually(lambda before=before: bank.ledger()[before:])
                os.kill(gates.pid, signal.SIGKILL)
                bank.release(payee)
            with pytest.raises(MCPError, match="closed"):
                said(call)
            as_approved = [{"amount": 8, "to": payee}]
            assert bank.ledger()[before:] == as_approved * runs, step
            stack.close()

            # The gate that takes this retry is the next step's to be killed.
            mode = (OLDER, NEWER)[number % 2]
            session = stack.enter_context(gates.connect(*bank.http, mode=mode))
            retry = session.start("pay", amount=80, to=payee)
            asks_again = finds in ("a repeat", "a new item")
            if asks_again or step == "push":
                desk.answer(REJECT if asks_again else EDIT)
            assert ("refused" if asks_again else "Paid 8") in said(retry), step
            first, *again = Item.objects.order_by("pk")[earlier:]
            assert [each.repeated for each in again] == [finds == "a repeat"] * asks_again, step
            assert ("may have run" in shown(cast, first)["note"]) is (finds == "a repeat"), step
            assert bank.ledger()[before:] == as_approved * (runs if asks_again else 1), step


def test_a_call_runs_only_for_a_client_that_waits(gates, desk, cast, bank):
    command = [sys.executable, "-m", sessions.__name__, *gates.command(*bank.http)]
    with subprocess.Popen(command, env=os.environ | gates.environment) as client:
        item = desk.asked()
        client.kill()
    eventually(lambda: has_ended(gates.pid), "the gate to follow its client")

    with gates.connect(*bank.http) as session:
        cancelled = session.start("pay", amount=1, to="nobody")
        eventually(lambda: any(f"/items/{item.pk}/" in text for _, text in session.progress))
        assert session.progress == sorted(set(session.progress))
        cancelled.cancel()
        said(session.start("about"))  # By its reply, the gate has read the cancellation.
        desk.decide(item, APPROVE)

        # Another call's whole course is time enough for that one to have run.
        running = session.start("pay", amount=2, to="slow-cancelled")
        other = desk.asked()
        desk.decide(other, APPROVE)
        eventually(bank.ledger)
        running.cancel()
        said(session.start("about"))
        assert not item.events.filter(kind="item.spent").exists()
        assert "may have run" in shown(cast, other)["note"]

        retries = [session.start("pay", amount=1, to="nobody") for _ in range(3)]

        def refuse_any_that_came_too_late_to_join():
            for late in Item.objects.filter(status="open"):
                desk.decide(late, REJECT)
            return all(each.done() for each in retries)

        eventually(refuse_any_that_came_too_late_to_join)
        assert [said(each) for each in retries].count("Paid 1 to nobody.") == 1

    assert bank.ledger() == [{"amount": 2, "to": "slow-cancelled"}, {"amount": 1, "to": "nobody"}]


def test_the_server_is_killed_while_one_call_runs_and_another_waits(gates, desk, cast, bank):
    with gates.connect(*STDIO) as session:
        server = json.loads(said(session.start("about")))["pid"]
        running = session.start("pay", amount=1, to="slow-killed")
        ran = desk.asked()
        desk.decide(ran, APPROVE)
        eventually(bank.ledger)
        waiting = session.start("pay", amount=2, to="depot")
        held = desk.asked()

        os.kill(server, signal.SIGKILL)

        with pytest.raises(MCPError, match="may have run"):
            said(running)
        assert said(waiting).startswith("Error: The tool did not run.")
        eventually(lambda: has_ended(gates.pid), "the gate to follow its server")

    assert bank.ledger() == [{"amount": 1, "to": "slow-killed"}]
    assert (effects(cast, ran), shown(cast, held)["status"]) == ([None], "open")
