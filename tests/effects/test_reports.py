"""An agent that pushed its question says what it did."""

import json
from uuid import uuid4

import pytest
from langgraph.checkpoint.memory import InMemorySaver

from inbox.client import Client
from reviewqueue.privacy import erasure
from tests.client.pushed import PushDesk
from tests.effects.steps import APPROVE, EDIT, REJECT, calling, effect_events, effects, shown
from tests.graphs import effects as graphs
from tests.graphs.record import FOLDER_VARIABLE
from tests.push.agents import Agent

AS_ASKED = {"amount": 80, "to": "ana@example.com"}


@pytest.mark.parametrize(
    ("answer", "report", "contradicted"),
    [
        (APPROVE, "ran", False),
        (APPROVE, "errored", False),
        (APPROVE, "not_run", True),
        (REJECT, "not_run", False),
        (REJECT, "ran", True),
        (EDIT, "ran", False),
        (EDIT, {"effect": "ran", "args": AS_ASKED | {"amount": 8}}, False),
        (EDIT, {"effect": "ran", "args": AS_ASKED}, True),
        (REJECT, None, False),
    ],
)
def test_a_report_is_compared_with_the_decision(pushed, answer, report, contradicted):
    item = pushed.answer(answer).report(report).json()

    assert item["parts"][0]["effect"] == (report["effect"] if isinstance(report, dict) else report)
    assert (item["status"], item["contradicted"]) == ("delivered", contradicted)


def test_a_result_that_is_not_text_is_kept_as_json(pushed):
    item = pushed.answer(APPROVE).report({"effect": "ran", "result": {"id": 7}}).json()

    assert item["parts"][0]["result"] == '{"id": 7}'


@pytest.mark.parametrize("again", ["ran", None])
def test_a_second_report_that_says_nothing_new_changes_nothing(contradicted, cast, again):
    before = shown(cast, contradicted.item)

    assert contradicted.report(again).status_code == 200
    assert shown(cast, contradicted.item) == before
    assert effect_events(contradicted.item) == ["effect.contradicted"]


def test_an_action_that_errored_can_run_later(pushed, cast):
    pushed.answer(APPROVE).report("errored")
    pushed.report("ran")

    assert (effects(cast, pushed.item), len(effect_events(pushed.item))) == (["ran"], 2)


def test_a_later_report_does_not_undo_a_contradiction(pushed, cast):
    pushed.answer(REJECT).report("errored")
    pushed.report("not_run")

    assert (effects(cast, pushed.item), pushed.stored().contradicted) == (["errored"], True)


def test_a_final_effect_cannot_be_changed(contradicted):
    reply = contradicted.report("not_run")

    assert reply.status_code == 409
    assert "already has the effect ran" in reply.json()["detail"]


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ({}, "either effects"),
        ({"effects": ["ran"], "evidence": {}}, "either effects"),
        ({"effects": ["ran", "ran"]}, "one entry for each part"),
        ({"effects": ["done"]}, "'ran', 'errored' or 'not_run'"),
        ({"effects": [{"effect": "ran", "reslut": ""}]}, "reslut"),
    ],
)
def test_a_bad_report_names_its_fault(pushed, body, said):
    reply = pushed.answer(APPROVE).agent.call("POST", f"/items/{pushed.item.pk}/effects", body)

    assert (reply.status_code, effect_events(pushed.item)) == (422, [])
    assert said in reply.json()["detail"]


def test_an_item_that_is_not_delivered_takes_no_report(pushed):
    assert pushed.report("ran").status_code == 409


def test_an_erased_item_takes_no_report(pushed, cast):
    erasure.erase(cast.admin.actor, pushed.answer(APPROVE).item.pk)

    assert pushed.report("ran").status_code in (404, 410)
    assert effect_events(pushed.item) == []


def test_only_the_agent_that_asked_or_an_admin_can_report(pushed, cast):
    pushed.answer(APPROVE)
    callers = [Agent(pushed.desk.inbox, "other").call, cast.reviewer.api(), cast.admin.api()]
    path = f"/items/{pushed.item.pk}/effects"

    replies = [call("POST", path, {"effects": ["ran"]}) for call in callers]

    assert [reply.status_code for reply in replies] == [404, 403, 200]


@pytest.mark.parametrize(("gate", "paid"), [("always", []), ("once", [80])])
def test_the_python_client_reports_what_its_graph_did(
    cast, site, worker, tmp_path, monkeypatch, gate, paid
):
    monkeypatch.setenv(FOLDER_VARIABLE, str(tmp_path))
    graph = graphs.batched.copy({"checkpointer": InMemorySaver()})
    config = {"configurable": {"thread_id": str(uuid4())}}
    with PushDesk(cast, site) as desk:
        client = Client(desk.url, desk.inbox.slug, token=desk.token)
        finished = desk.meanwhile(client.run, graph, calling(gate=gate), config)
        item = desk.asked()
        desk.decide(item, REJECT)
        finished()
        reported = shown(cast, item)

    lines = [line for file in tmp_path.glob("*.jsonl") for line in file.read_text().splitlines()]
    assert [json.loads(line)["answer"]["amount"] for line in lines] == paid
    assert reported["parts"][0]["effect"] == ("ran" if paid else "not_run")
    assert reported["contradicted"] is bool(paid)
