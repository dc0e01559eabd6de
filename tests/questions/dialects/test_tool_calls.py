"""Both modes of LangChain's real middleware. What the tool received is the judge."""

import json

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command
from pydantic import BaseModel

from reviewqueue.lib.jsontext import dump, parse
from tests.questions.answering import ask, ids, middleware, problems, send
from tests.questions.cases import CASE

ARGS = {"cents": 2**53 + 1, "payee": {"iban": "007"}, "note": "Line one\nIt's rent\n"}
ALL = ["approve", "edit", "reject", "respond"]
both_modes = pytest.mark.parametrize("mode", ["batched", "per_call"])


class Payee(BaseModel):
    iban: str


class ScriptedModel(GenericFakeChatModel):
    def bind_tools(self, tools, **options):
        return self


class PausedAgent:
    def __init__(self, mode, allowed=ALL, calls=(ARGS,)):
        self.paid = []

        @tool
        def pay(cents: int, payee: Payee, note: str, urgent: bool = False) -> str:
            """Pay someone."""
            extra = {"urgent": True} if urgent else {}
            self.paid.append({"cents": cents, "payee": payee.model_dump(), "note": note} | extra)
            return "Paid"

        tool_calls = [{"name": "pay", "args": each, "id": f"c{n}"} for n, each in enumerate(calls)]
        model = ScriptedModel(messages=iter([AIMessage("", tool_calls=tool_calls), "Done"]))
        gate = HumanInTheLoopMiddleware(
            {"pay": {"allowed_decisions": allowed}}, interrupt_mode=mode
        )
        self.agent = create_agent(model, [pay], middleware=[gate], checkpointer=InMemorySaver())
        self.config = {"configurable": {"thread_id": "1"}}
        (self.interrupt,) = self.agent.invoke({"messages": ["Pay"]}, self.config)["__interrupt__"]
        self.reading = ask(*parse(dump([self.interrupt.value, self.interrupt.response_schema])))

    def answer(self, *answers):
        """Returns what the model is told of each call."""
        resume = {self.interrupt.id: send(self.reading, *answers)}
        messages = self.agent.invoke(Command(resume=resume), self.config)["messages"]
        return [message for message in messages if isinstance(message, ToolMessage)]


@both_modes
def test_approve_runs_the_tool_with_the_arguments_shown(mode):
    agent = PausedAgent(mode)
    (part,) = agent.reading.question.parts
    assert (part.description, part.markdown) == ("Tool execution requires approval", False)
    agent.answer({"choice": "approve"})
    assert agent.paid == [part.args] == [ARGS]


@both_modes
def test_an_edit_reaches_the_tool_with_the_rest_untouched(mode):
    agent = PausedAgent(mode)
    agent.answer({"choice": "edit", "args": {"payee": {"iban": "008"}}})
    assert agent.paid == [ARGS | {"payee": {"iban": "008"}}]


@both_modes
@pytest.mark.parametrize("reason", [{}, {"text": "Too much"}])
def test_reject_does_not_run_the_tool(mode, reason):
    agent = PausedAgent(mode)
    (told,) = agent.answer({"choice": "reject", **reason})
    assert (agent.paid, told.status) == ([], "error")
    assert reason.get("text", "not executed") in told.content


@both_modes
def test_respond_tells_the_model_that_the_tool_ran_and_says_so_beside_the_button(mode):
    agent = PausedAgent(mode)
    assert "not a rejection" in agent.reading.question.parts[0].choice("respond").hint
    (told,) = agent.answer({"choice": "respond", "text": "No"})
    assert (agent.paid, told.status, told.content) == ([], "success", "No")


@both_modes
@pytest.mark.parametrize("allowed", [["approve"], ["edit"], ["respond"], ["approve", "reject"]])
def test_only_the_allowed_decisions_are_offered(mode, allowed):
    assert ids(PausedAgent(mode, allowed).reading) == allowed


def test_calls_to_one_tool_are_answered_each_in_its_place():
    agent = PausedAgent("batched", calls=[ARGS | {"cents": cents} for cents in (1, 2, 3)])
    agent.answer(
        {"choice": "reject"}, {"choice": "approve"}, {"choice": "edit", "args": {"cents": 9}}
    )
    assert sorted(payment["cents"] for payment in agent.paid) == [2, 9]


def test_a_per_call_edit_is_checked_against_the_tools_own_schema():
    agent = PausedAgent("per_call")
    (problem,) = problems(agent.reading, {"choice": "edit", "args": {"payee": {"iban": 8}}})
    assert (problem.field, problem.path) == ("args", ("payee", "iban"))
    agent.answer({"choice": "edit", "args": {"urgent": True}})
    assert agent.paid == [ARGS | {"urgent": True}]


@pytest.mark.parametrize(
    ("tail", "dropped"),
    [
        ("{'b': True, 'a': 1}", True),
        (json.dumps({"a": 1, "b": True}, indent=2), True),
        ("{'a': 9000, 'b': True}", False),
        ("{'a': 1, 'b': 1}", False),
        ("{'a': 1, 'b': True} # and close the account", False),
        ("{'a': 1, 'b': True}\nThe account is frozen.", False),
    ],
)
def test_the_description_loses_its_tail_only_when_that_repeats_the_arguments(tail, dropped):
    description = f"Check\n\nTool: pay\nArgs: {tail}"
    (part,) = ask(middleware({"a": 1, "b": True}, description=description)).question.parts
    assert (part.description, part.markdown) == ("Check" if dropped else description, False)


def test_a_payload_in_both_spellings_gets_an_edit_in_both():
    case = CASE["mw_js_camel_edit"]
    payload = case.payload | {"action_requests": case.payload["actionRequests"]}
    assert send(ask(payload), *case.answers) == case.accepted[1]
