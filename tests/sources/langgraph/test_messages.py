import pytest

from reviewqueue.questions import effects, read
from reviewqueue.questions.effects import Effect, Finding, Outcome
from reviewqueue.questions.model import Answer
from reviewqueue.sources.langgraph import messages

APPROVE, REJECT, EDIT = Answer("approve"), Answer("reject"), Answer("edit", {"amount": 8})
RAN = Effect(Outcome.RAN, "pay ran.")
GO = {"messages": [{"role": "user", "content": "Go."}]}


def calling(name="pay", **args):
    return {"tool_calls": [{"name": name, "args": {"amount": 80, **args}}]}


class Asked:
    """A paused thread. `requests` counts those that were made for its messages."""

    def __init__(self, agent, source, given):
        self.agent, self.source, self.key = agent, source, agent.pause(given)
        self.pending = source.read(self.key).pending[0]
        self.reading, self.requests = read(self.pending.asked), 0
        self.calls = self._counted(
            messages.tool_calls, self.pending.interrupt_id, self.reading.question
        )

    def answer(self, *answers):
        self.answers = answers
        self.agent.answer(self.key, self.reading.resume(answers, "ana"), self.pending.interrupt_id)
        return self.findings()

    def findings(self):
        parts = self.reading.question.parts
        return self._counted(messages.findings, parts, self.answers, self.calls)

    def amounts(self):
        return [args["amount"] for args in self.agent.answers(self.key)]

    def _counted(self, function, *args):
        reply, seen = self.source.state_reply(self.key), []
        self.source.client.event_hooks["request"].append(seen.append)
        result = function(self.source, self.key, reply, *args)
        self.requests += len(seen)
        return result


@pytest.fixture
def pause(deployment, connect):
    return lambda graph, given: Asked(deployment.assistant(graph), connect(deployment.url), given)


@pytest.mark.parametrize(
    ("graph", "given", "requests"),
    [
        ("effects", calling(), 0),
        ("effects_per_call", calling(), 0),
        ("effects_subgraph", calling(), 1),
        ("effects_subagent", GO, 2),
    ],
)
def test_an_approved_call_is_found_wherever_its_agent_is(pause, graph, given, requests):
    asked = pause(graph, given)
    assert asked.answer(APPROVE) == (Finding(RAN),)
    assert (asked.amounts(), asked.requests) == ([80], requests)


def test_a_subagents_refused_call_has_not_run(pause):
    asked = pause("effects_subagent", GO)
    assert (asked.answer(REJECT), asked.amounts()) == ((Finding(Effect(Outcome.NOT_RUN)),), [])


@pytest.mark.parametrize("graph", ["effects", "effects_subgraph", "effects_forgetful"])
@pytest.mark.parametrize("answer", [REJECT, EDIT])
def test_an_answer_that_the_gate_skipped_is_contradicted(pause, graph, answer):
    asked = pause(graph, calling(gate="once"))
    [finding] = asked.answer(answer)
    assert asked.amounts() == [80]
    assert effects.contradiction(asked.reading.question.parts[0], answer, finding.effect)


def test_a_tool_that_fails_the_run_has_errored(pause):
    asked = pause("effects_subgraph", calling("crash"))
    [finding] = asked.answer(APPROVE)
    assert (finding.effect.outcome, finding.final) == (Outcome.ERRORED, False)
    assert "The line went dead." in finding.effect.result


def test_messages_that_were_removed_are_read_from_the_history(pause):
    asked = pause("effects_forgetful", calling())
    assert asked.answer(APPROVE) == (Finding(RAN),)
    assert (asked.agent.state(asked.key)["values"]["messages"], asked.requests) == ([], 1)


def test_a_question_about_no_call_takes_no_request(pause):
    asked = pause("ask", {"payload": "Ship it? (yes/no)"})
    assert (asked.answer(Answer("yes")), asked.calls, asked.requests) == ((Finding(),), (None,), 0)


def test_a_subgraphs_messages_are_in_the_threads_state_while_it_asks(pause):
    asked = pause("effects_subgraph", calling())
    reply = asked.source.state_reply(asked.key)
    transcript = messages.asking_transcript(reply, asked.pending.interrupt_id)
    assert transcript.namespace == f"clerk:{reply['tasks'][0]['id']}"
    assert [call.name for call in transcript.last_turn().unanswered] == ["pay"]
