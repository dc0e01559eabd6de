"""Real ag-ui-langgraph, judged by the graphs' own record of what they received."""

import json
import os
import uuid
from pathlib import Path

import httpx
import pytest

from reviewqueue.questions.form import see
from tests.push.ag_ui.desk import EndpointDesk
from tests.servers import RECORDS_VARIABLE, URL_VARIABLE

row = pytest.mark.row
YES, NO = {"choice": "yes"}, {"choice": "no"}
PAY = "Pay? (yes/no)"


@pytest.fixture(params=["default", "outcome", "outcome-only", "no-ids"])
def mode(request):
    return request.param


@pytest.fixture
def serve(transactional_db, cast, mode):
    return lambda graph: EndpointDesk(cast, f"{os.environ[URL_VARIABLE]}/{mode}/{graph}")


def received(thread):
    path = Path(os.environ[RECORDS_VARIABLE], f"{thread}.jsonl")
    lines = path.read_text().splitlines() if path.exists() else []
    return [json.loads(line)["answer"] for line in lines]


@row("Check connection")
def test_the_connection_is_checked_without_a_run(serve):
    desk = serve("ask")
    assert desk.connections.to(desk.inbox).check() == []


@row("LangChain's middleware")
def test_a_tool_runs_as_edited_and_not_when_rejected(serve):
    desk = serve("middleware")
    thread = desk.start(messages=[{"role": "user", "content": "5 6"}])
    desk.decide(desk.item(thread), {"choice": "edit", "args": {"amount": 7}}, {"choice": "reject"})
    desk.deliver()
    assert (received(thread), desk.statuses(thread)) == ([{"amount": 7}], ["delivered"])


@row("Falsy answers")
def test_every_answer_arrives_as_it_was_given(serve, mode, limited):
    desk = serve("ask")
    for value in (False, 0, "", "false", [], None, {}, 2**53 + 1):
        thread = desk.start(state={"payload": {"question": "Which?"}})
        desk.answer(thread, {"choice": "submit", "value": value})
        if mode == "no-ids" and value in (None, {}):
            limited("`null`, `{}` refused without ids")
            assert (received(thread), desk.statuses(thread)) == ([], ["failed"])
        else:
            assert json.dumps(received(thread)) == json.dumps([value])


@row("A response schema")
def test_the_interrupt_s_own_schema_becomes_a_form(serve, mode, limited):
    desk = serve("ask")
    thread = desk.start(state={"payload": "How many?", "response_schema": {"type": "integer"}})
    kept = mode in ("default", "outcome")
    assert desk.item(thread).dialect == ("schema" if kept else "free")
    limited("only with `on_interrupt` and raw events")


@row("One question after another")
@pytest.mark.parametrize("graph", ["ask_twice", "subgraph"])
def test_the_next_interrupt_becomes_the_next_item(serve, graph):
    desk = serve(graph)
    thread = desk.start(state={"payload": PAY, "first": PAY, "second": PAY})
    desk.answer(thread, YES)
    desk.answer(thread, NO)
    assert (received(thread), desk.statuses(thread)) == (["yes", "no"], ["delivered"] * 2)


@row("Parallel questions")
def test_parallel_interrupts_are_resumed_in_one_run(serve, mode, limited):
    desk = serve("parallel")
    thread = desk.start(state={"payloads": [f"Pay {amount}? (yes/no)" for amount in (5, 6)]})
    if mode == "no-ids":
        limited("refused without ids")
        assert "lack ids" in desk.run_of(thread)["note"]
        return
    desk.answer(thread, *(YES if "5" in item.title else NO for item in desk.items(thread)))
    lines = Path(os.environ[RECORDS_VARIABLE], f"{thread}.jsonl").read_text().splitlines()
    pairs = sorted((each["asked"][:5], each["answer"]) for each in map(json.loads, lines))
    assert pairs == [("Pay 5", "yes"), ("Pay 6", "no")]


@row("A pushed interrupt")
def test_an_application_hands_over_the_events_that_it_heard(serve):
    desk, thread = serve("ask"), str(uuid.uuid4())
    run = {
        "threadId": thread,
        "runId": "1",
        "messages": [],
        "state": {"payload": PAY},
    }
    lines = httpx.post(desk.inbox.url, json=run, trust_env=False).text.splitlines()
    events = [json.loads(line[5:]) for line in lines if line.startswith("data:")]
    assert desk.push(thread, events).status_code == 201
    desk.answer(thread, NO)
    assert received(thread) == ["no"]


@row("The whole payload")
def test_the_server_leaves_out_two_keys_unless_the_payload_is_text(serve, limited):
    desk = serve("ask")
    whole = {"args": {"config": 1, "runtime": 2, "amount": 3}}
    for sent, seen in ((whole, {"args": {"amount": 3}}), (json.dumps(whole), whole)):
        thread = desk.start(state={"payload": sent})
        assert see(desk.item(thread).content.asked()).payload == seen
    limited("it drops `config` and `runtime`")


@row("A graph raises")
def test_a_run_error_is_shown_and_left_to_a_person(serve):
    desk = serve("ask")
    thread = desk.start(state={"payload": "Which?"})
    desk.answer(thread, {"choice": "submit", "value": "boom"})
    assert "cannot use the answer" in desk.item(thread, "unknown").note


@row("A forgotten thread")
def test_a_thread_that_the_server_lost_starts_afresh_without_the_answer(serve, limited):
    desk = serve("ask")
    thread = desk.start(state={"payload": PAY})
    httpx.delete(f"{os.environ[URL_VARIABLE]}/threads/{thread}", trust_env=False).raise_for_status()
    desk.answer(thread, YES)
    assert (received(thread), desk.statuses(thread)) == ([], ["delivered", "open"])
    limited("it starts afresh, and does not say so")
