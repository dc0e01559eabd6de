"""Real agents report to a small inbox of the test's own, which judges as the real one does."""

import asyncio
import json
import re
from contextlib import ExitStack
from uuid import uuid4

import pytest
from langgraph.checkpoint.memory import InMemorySaver

from inbox.client import AsyncClient, Client
from reviewqueue.questions import effects, read
from reviewqueue.questions.effects import Effect, Finding, Outcome
from reviewqueue.questions.model import Answer, RawQuestion
from tests.client.graphs import in_turn, once
from tests.graphs import effects as graphs
from tests.graphs.record import FOLDER_VARIABLE
from tests.sources.stub import reply, serving

RAN = Finding(Effect(Outcome.RAN, "pay ran."))


def calling(name="pay", **args):
    return {"tool_calls": [{"name": name, "args": {"amount": 80, **args}}]}


class Inbox:
    """Gives every part the same answer."""

    def __init__(self, stack, folder):
        self.answer, self.report_reply = Answer("approve"), reply({})
        self.keys, self.readings, self.reports = [], [], []
        self.url = stack.enter_context(serving(self.handle)).url
        self.config = {"configurable": {"thread_id": str(uuid4())}}
        self.record = folder / f"{self.config['configurable']['thread_id']}.jsonl"
        self.saver = InMemorySaver()

    def handle(self, request):
        if request.path.endswith("/items"):
            pushed = request.json()
            self.keys.append(pushed["key"])
            self.readings.append(
                read(RawQuestion(pushed["payload"], pushed.get("response_schema")))
            )
            return reply({"id": len(self.keys) - 1, "status": "open"})
        item = int(re.search(r"/items/(\d+)/", request.path)[1])
        reading = self.readings[item]
        answers = [self.answer] * len(reading.question.parts)
        if request.method == "GET":
            resume = reading.resume(answers, "ana")
            return reply({"id": item, "status": "delivered", "resume": resume})
        self.reports.append(request)
        self.findings = effects.judge_report(reading.question, answers, request.json()["evidence"])
        return self.report_reply

    def run(self, graph, given, client=Client):
        graph = graph.copy({"checkpointer": self.saver})
        return client(self.url, "payments", token="t0ken").run(graph, given, self.config)

    def amounts(self):
        return [
            json.loads(line)["answer"]["amount"] for line in self.record.read_text().splitlines()
        ]


@pytest.fixture
def inbox(tmp_path, monkeypatch):
    monkeypatch.setenv(FOLDER_VARIABLE, str(tmp_path))
    with ExitStack() as stack:
        yield Inbox(stack, tmp_path)


@pytest.mark.parametrize(
    ("graph", "given"),
    [
        (graphs.batched, calling()),
        (graphs.per_call, calling()),
        (graphs.subgraph, calling()),
        (graphs.forgetful, calling()),
        (graphs.subagent, {"messages": [("user", "Go.")]}),
    ],
)
def test_an_approved_call_is_reported_once(inbox, graph, given):
    inbox.run(graph, given)
    [report] = inbox.reports
    assert (report.method, report.path) == ("POST", "/api/v1/items/0/effects")
    assert report.headers["Authorization"] == "Bearer t0ken"
    assert (inbox.findings, inbox.amounts()) == ((RAN,), [80])


def test_the_async_client_reports_too(inbox):
    asyncio.run(inbox.run(graphs.batched, calling(), AsyncClient))
    assert inbox.findings == (RAN,)


def test_a_report_shows_an_edit_that_the_gate_skipped(inbox):
    inbox.answer = Answer("edit", {"amount": 8})
    inbox.run(graphs.batched, calling(gate="once"))
    assert [inbox.findings[0].effect.args["amount"]] == inbox.amounts() == [80]


def test_a_report_shows_an_edit_that_was_made_without_a_notice(inbox):
    inbox.answer = Answer("edit", {"amount": 8})
    inbox.run(graphs.agent(edit_notice=None), calling())
    assert [inbox.findings[0].effect.args["amount"]] == inbox.amounts() == [8]


@pytest.mark.parametrize("graph", [graphs.batched, graphs.per_call])
def test_a_graph_that_raises_is_reported(inbox, graph):
    with pytest.raises(ConnectionError):
        inbox.run(graph, calling("crash"))
    assert inbox.findings[0].effect.outcome is Outcome.ERRORED


@pytest.mark.parametrize("failure", [reply({}, 404), reply({}, 422), reply({}, 503), b""])
def test_a_failed_report_does_not_disturb_the_run(inbox, failure):
    inbox.report_reply = failure
    result = inbox.run(graphs.batched, calling())
    assert (result["messages"][-1].text, inbox.amounts()) == ("pay ran.", [80])
    assert len(inbox.reports) == 1


def test_a_new_client_reports_what_an_earlier_one_could_not(inbox):
    inbox.report_reply = reply({}, 503)
    inbox.run(graphs.batched, calling())
    inbox.report_reply, inbox.findings = reply({}), None
    inbox.run(graphs.batched, calling())
    assert (inbox.findings, inbox.amounts(), len(inbox.keys)) == ((RAN,), [80], 1)


def test_a_tool_that_nobody_reviewed_stays_private(inbox):
    unreviewed = {"name": "look_up", "args": {"amount": 1, "patient": "Ana"}}
    inbox.run(graphs.batched, {"tool_calls": [unreviewed, *calling()["tool_calls"]]})
    assert inbox.findings == (RAN,)
    assert not re.search(b"Ana|look_up ran|Go ahead", inbox.reports[0].body)


def test_a_question_about_no_tool_is_not_reported(inbox):
    inbox.answer = Answer("yes")
    assert (inbox.run(in_turn(once).compile(), {})["got"], inbox.reports) == (["yes"], [])
