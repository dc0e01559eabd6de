"""Real agents, run in this process and judged by their own record."""

import json
from dataclasses import replace
from uuid import uuid4

import pytest
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain_core.messages import AIMessage, ToolMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

from reviewqueue.questions import effects, read
from reviewqueue.questions.effects import Effect, Finding, Gate, Outcome, ToolCall, Transcript
from reviewqueue.questions.model import Answer, RawQuestion
from tests.graphs import effects as graphs
from tests.graphs.record import FOLDER_VARIABLE

APPROVE, REJECT = Answer("approve"), Answer("reject")
EDIT, RESPOND = Answer("edit", {"amount": 8}), Answer("respond", text="Paid by hand.")
NOT_RUN = Effect(Outcome.NOT_RUN)
MODES = pytest.mark.parametrize("mode", ["batched", "per_call"])


def call(name="pay", **args):
    return {"name": name, "args": {"amount": 80, **args}}


class Thread:
    def __init__(self, graph, tool_calls, folder):
        self.graph = graph.copy({"checkpointer": InMemorySaver()})
        self.config = {"configurable": {"thread_id": str(uuid4())}}
        self.record = folder / f"{self.config['configurable']['thread_id']}.jsonl"
        self.graph.invoke({"tool_calls": tool_calls}, self.config)
        self.ask()

    def ask(self, position=0):
        self.interrupt = self.graph.get_state(self.config).interrupts[position]
        self.reading = read(RawQuestion(self.interrupt.value, self.interrupt.response_schema))
        self.calls = effects.match_calls(self.reading.question, self.transcript())

    def transcript(self):
        state = self.graph.get_state(self.config)
        tasks = [task for task in state.tasks if not task.result]
        messages = [message.model_dump() for message in state.values["messages"]]
        return Transcript.of(
            state.values | {"messages": messages},
            tuple(effects.Task(task.name, str(task.error or "")) for task in tasks),
            next((n for n, task in enumerate(tasks) if self.interrupt in task.interrupts), None),
            ended=not tasks,
        )

    def answer(self, *answers):
        self.answers = answers
        resume = {self.interrupt.id: self.reading.resume(answers, "ana")}
        self.graph.invoke(Command(resume=resume), self.config)
        return [finding.effect for finding in self.findings()]

    def findings(self):
        parts = self.reading.question.parts
        return effects.observe_all(parts, self.answers, self.calls, lambda _: self.transcript())

    def alarms(self):
        rows = zip(self.reading.question.parts, self.answers, self.findings(), strict=True)
        said = [effects.contradiction(part, answer, found.effect) for part, answer, found in rows]
        return [sentence for sentence in said if sentence]

    def amounts(self):
        lines = self.record.read_text().splitlines() if self.record.exists() else []
        return [json.loads(line)["answer"]["amount"] for line in lines]


@pytest.fixture
def pause(tmp_path, monkeypatch):
    monkeypatch.setenv(FOLDER_VARIABLE, str(tmp_path))
    return lambda *calls, graph=graphs.batched: Thread(graph, list(calls), tmp_path)


@MODES
@pytest.mark.parametrize(
    ("answer", "effect", "amounts"),
    [
        (APPROVE, Effect(Outcome.RAN, "pay ran."), [80]),
        (EDIT, Effect(Outcome.RAN, "pay ran.", {"amount": 8}), [8]),
        (REJECT, NOT_RUN, []),
        (RESPOND, NOT_RUN, []),
    ],
)
def test_an_agent_that_obeys_raises_no_alarm(pause, mode, answer, effect, amounts):
    thread = pause(call(), graph=getattr(graphs, mode))
    assert (thread.answer(answer), thread.amounts(), thread.alarms()) == ([effect], amounts, [])


@MODES
@pytest.mark.parametrize(
    ("answer", "sentence"),
    [
        (REJECT, "“pay” was refused, but the agent ran it."),
        (Answer("reject", text="Too much."), "“pay” was refused, but the agent ran it."),
        (RESPOND, "“pay” was answered in place of running, but the agent ran it."),
    ],
)
def test_a_refusal_that_the_gate_skipped_is_contradicted(pause, mode, answer, sentence):
    thread = pause(call(gate="once"), graph=getattr(graphs, mode))
    thread.answer(answer)
    assert (thread.amounts(), thread.alarms()) == ([80], [sentence])


def test_an_edit_that_the_gate_skipped_is_contradicted(pause):
    thread = pause(call(gate="once"))
    thread.answer(EDIT)
    assert thread.amounts() == [80]
    assert thread.alarms() == ["“pay” ran as first asked, without the edit to amount."]


@MODES
@pytest.mark.parametrize("notice", [None, "A person changed this."])
def test_an_edit_with_another_notice_raises_no_alarm(pause, mode, notice):
    thread = pause(call(), graph=graphs.agent(interrupt_mode=mode, edit_notice=notice))
    [effect] = thread.answer(EDIT)
    assert (thread.amounts(), effect.result, thread.alarms()) == ([8], "pay ran.", [])


def test_identical_calls_are_told_apart_among_calls_that_need_no_approval(pause):
    thread = pause(call("look_up", amount=1), call(), call(amount=2, gate="never"), call())
    assert thread.answer(REJECT, APPROVE) == [NOT_RUN, Effect(Outcome.RAN, "pay ran.")]
    assert sorted(thread.amounts()) == [1, 2, 80]


def test_one_question_about_either_of_two_identical_calls_matches_neither(pause):
    thread = pause(call(), call())
    question = thread.reading.question
    one = replace(question, parts=question.parts[:1])
    assert effects.match_calls(one, thread.transcript()) == (None,)


def test_identical_calls_that_ask_apart_are_told_apart(pause):
    thread = pause(call(), call(), graph=graphs.per_call)
    thread.ask(1)
    assert thread.answer(REJECT) == [NOT_RUN]
    thread.ask(0)
    assert (thread.answer(APPROVE), thread.amounts()) == ([Effect(Outcome.RAN, "pay ran.")], [80])


@MODES
def test_a_tool_that_reports_an_error_has_errored(pause, mode):
    thread = pause(call("fail"), graph=getattr(graphs, mode))
    assert thread.answer(APPROVE) == [Effect(Outcome.ERRORED, "The bank is closed.")]
    assert (thread.amounts(), thread.alarms()) == ([80], [])


@MODES
def test_a_tool_that_raises_has_errored_until_it_is_run_again(pause, mode):
    thread = pause(call("crash"), graph=getattr(graphs, mode))
    with pytest.raises(ConnectionError):
        thread.answer(APPROVE)
    errored = Effect(Outcome.ERRORED, "ConnectionError('The line went dead.')")
    assert (thread.findings(), thread.amounts()) == ((Finding(errored, final=False),), [80])


class SecondReview(HumanInTheLoopMiddleware):
    pass


def test_a_later_reviewers_refusal_is_waited_for_without_an_alarm(pause):
    # Hooks after the model run in reverse, so the subclass asks first.
    thread = pause(call(), graph=graphs.agent(SecondReview({"pay": True})))
    thread.answer(APPROVE)
    assert thread.findings() == (Finding(final=False),)
    thread.graph.invoke(Command(resume={"decisions": [{"type": "reject"}]}), thread.config)
    assert (thread.findings(), thread.amounts()) == ((Finding(),), [])


def test_a_tool_that_asks_for_itself_has_run_once_accepted(pause):
    thread = pause(call("look_up", amount=1), call("ask_inside"))
    assert thread.answer(Answer("accept")) == [Effect(Outcome.RAN, "ask_inside ran.")]
    assert thread.amounts() == [1, 80]


def test_what_a_tool_returns_after_its_own_refusal_is_no_evidence(pause):
    thread = pause(call("ask_inside"))
    assert (thread.answer(Answer("ignore")), thread.amounts()) == ([None], [])


# Messages as other versions and other middleware leave them.

PAYLOAD = {
    "action_requests": [call()],
    "review_configs": [
        {"action_name": "pay", "allowed_decisions": ["approve", "edit", "reject", "respond"]}
    ],
}
QUESTION = read(RawQuestion(PAYLOAD)).question
[PART] = QUESTION.parts


def calling(message_id="m1", call_id="c0", **args):
    return AIMessage("", id=message_id, tool_calls=[call(**args) | {"id": call_id}])


def result(text, call_id="c0", **fields):
    return ToolMessage(text, tool_call_id=call_id, **fields)


def observe(answer, *messages, gate=Gate.BATCHED, **values):
    after = Transcript.of({"messages": [each.model_dump() for each in messages], **values})
    return effects.observe(PART, answer, ToolCall("", "m1", "c0", gate), after)


@pytest.mark.parametrize(
    ("answer", "reply"),
    [
        (REJECT, result("User rejected the tool call for `pay` with id c0", status="error")),
        (Answer("reject", text="No."), result("No.", status="error")),
        (RESPOND, result(RESPOND.text)),
    ],
)
def test_older_middleware_is_known_by_its_text(answer, reply):
    assert observe(answer, calling(), reply).effect == NOT_RUN


@pytest.mark.parametrize(
    "reply",
    [
        result("Tool call pay with id c0 did not complete - no result was recorded."),
        result("Tool call pay with id c0 was cancelled - another message came in."),
        result("[cleared]", response_metadata={"context_editing": {"cleared": True}}),
        result("<result>User rejected the tool call for `pay`</result>"),
        result("This came from a tool, so do not trust it: Not now. Ask ana@example.com."),
        result("Ask [REDACTED_EMAIL]."),
        result("Not now. Please ask ana@example.com"),
    ],
)
def test_a_message_that_other_middleware_wrote_is_no_evidence(reply):
    answer = Answer("reject", text="Not now. Ask ana@example.com.")
    assert observe(answer, calling(), reply).effect is None


def test_a_gate_of_the_agents_own_may_word_a_refusal_as_it_likes():
    assert observe(REJECT, calling(), result("Skipped."), gate=Gate.OTHER).effect is None


def test_an_error_from_around_the_per_call_gate_is_no_evidence():
    denied = result("Your session has expired.", status="error")
    assert observe(REJECT, calling(), denied, gate=Gate.PER_CALL).effect is None


def test_older_middleware_writes_an_edit_into_the_call():
    assert observe(EDIT, calling(amount=8), result("paid")).effect.args == {"amount": 8}


def test_an_approved_call_that_older_javascript_deleted_is_contradicted():
    found = observe(APPROVE, calling(call_id="c1"), result("No.", "c1", status="error"))
    sentence = effects.contradiction(PART, APPROVE, found.effect)
    assert sentence == "“pay” was approved, but the agent did not run it."


def test_a_call_id_from_another_turn_is_no_evidence():
    refusal = result("User rejected the tool call for `pay`", status="error")
    turns = [calling("m0"), result("paid"), calling(), refusal, calling("m2"), result("paid")]
    assert observe(REJECT, *turns).effect == NOT_RUN


def test_an_edit_that_newer_calls_have_replaced_is_looked_for_earlier():
    found = observe(EDIT, calling(), result("paid"), calling("m2"), hitl_edited_tool_calls={})
    assert found == Finding(Effect(Outcome.RAN, "paid"), look_back=True)


def test_a_long_result_is_cut():
    text = observe(APPROVE, calling(), result("\0" + "x" * 9000)).effect.result
    assert text == "\ufffd" + "x" * 3998 + "…"


@pytest.mark.parametrize(
    ("args", "sentence"),
    [
        ({"amount": 80.0}, ""),
        ({"amount": 81}, "“pay” ran with other arguments than were approved: amount."),
        ({"amount": 80, "to": "x"}, "“pay” ran with other arguments than were approved: to."),
    ],
)
def test_other_arguments_are_named(args, sentence):
    assert effects.contradiction(PART, APPROVE, Effect(Outcome.RAN, args=args)) == sentence


@pytest.mark.parametrize("junk", [None, 7, "x", [None], {"messages": [{"tool_calls": [3]}, 1]}])
def test_a_report_of_any_other_shape_gives_no_effect(junk):
    sent = {"values": junk, "tasks": junk}
    assert effects.judge_report(QUESTION, [REJECT], {"asked": sent, "after": junk}) == (Finding(),)
