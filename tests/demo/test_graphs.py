"""Each demo graph, run in this process to its end."""

from pkgutil import resolve_name

import pytest
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

from inbox.demo.examples import GRAPHS
from inbox.demo.inputs import opening_examples


class Thread:
    def __init__(self, name):
        self.graph = resolve_name(GRAPHS[name]).copy({"checkpointer": InMemorySaver()})
        self.run(next(example.input for example in opening_examples() if example.graph == name))

    def run(self, input):
        config = {"configurable": {"thread_id": "1"}}
        self.graph.invoke(input, config)
        self.state = self.graph.get_state(config)
        return self

    def answer(self, *answers):
        for answer in answers:
            self.run(Command(resume={self.state.interrupts[0].id: answer}))
        return self

    @property
    def questions(self):
        return [interrupt.value for interrupt in self.state.interrupts]

    @property
    def outcome(self):
        assert self.state.next == ()
        return self.state.values.get("outcome") or self.state.values["messages"][-1].text


def edit(name, **args):
    return {"type": "edit", "edited_action": {"name": name, "args": args}}


EDITED_EMAIL = {"action": "send_email", "args": {"to": "desk@example.com"}}
TERMS = {"risk": "low", "credit_limit": 20000, "starts": "2027-03-01"}
DEPLOY = edit("deploy_service", service="checkout", version="2.14.0", traffic_percent=5)


@pytest.mark.parametrize(
    ("name", "answers", "outcome"),
    [
        ("email_assistant", [[{"type": "edit", "args": EDITED_EMAIL}]], "{'to': 'desk@example"),
        ("email_assistant", [[{"type": "response", "args": "Call"}]], "Noted: Call"),
        ("email_assistant", [[{"type": "ignore", "args": None}]], "Did not run send_email."),
        ("draft_loop", [{"action": "edit", "content": "All is well."}], "Published: All is well."),
        ("research", ["n"], "Dropped the plan."),
        ("purchase_order", ["yes", "yes"], "Ordered for €5,940."),
        ("purchase_order", ["yes", "no"], "Declined by finance."),
        ("purchase_order", ["no"], "Declined by the budget's owner."),
        ("release_agent", [{"decisions": [{"type": "approve"}]}], "checkout 2.14.0 to 10%"),
        ("release_agent", [{"decisions": [DEPLOY]}], "checkout 2.14.0 to 5%"),
        ("release_agent", [{"decisions": [{"type": "reject"}]}], "was not executed"),
        ("supplier_form", [TERMS], "from 2027-03-01: low risk, credit limit €20,000."),
        ("refund", [True], "Refunded €1,240.00"),
        ("refund", [False], "Did not refund €1,240.00"),
    ],
)
def test_the_outcome_follows_the_answers(name, answers, outcome):
    assert outcome in Thread(name).answer(*answers).outcome


def test_a_rejected_draft_comes_back_with_the_feedback_in_it():
    thread = Thread("draft_loop").answer({"action": "reject", "feedback": "Name the cause"})
    [question] = thread.questions
    assert question["revision_count"] == 1
    assert "Name the cause" in question["draft"]
    assert thread.answer({"action": "approve"}).outcome == f"Published: {question['draft']}"


def test_research_asks_about_its_sources_in_parallel():
    thread = Thread("research").answer("y", "risk")
    ids = [interrupt.id for interrupt in thread.state.interrupts]
    thread.run(Command(resume=dict(zip(ids, ["n", "y", "n"], strict=True))))
    assert thread.answer("brief").outcome == (
        "Wrote the brief on risk. Bought Grid connection price guide."
    )


def test_the_cargo_agent_runs_only_the_approved_call():
    decisions = [{"type": "approve"}, {"type": "reject", "message": "I will phone them"}]
    outcome = Thread("air_cargo").answer({"decisions": decisions}).outcome
    assert "Rebooked 12 pieces of 000-52704418 on ZZ 218" in outcome
    assert "I will phone them" in outcome
    assert "Told" not in outcome


def test_the_payout_waits_at_a_breakpoint():
    thread = Thread("payout")
    assert (thread.state.next, thread.questions) == (("send_payout",), [])
    assert thread.run(None).outcome == "Paid 12497.75 EUR to Northquay Freight."


def test_a_refund_takes_only_a_boolean():
    with pytest.raises(TypeError, match="true or false"):
        Thread("refund").answer("no")
