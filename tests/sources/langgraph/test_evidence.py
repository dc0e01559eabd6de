"""What the thread shows of an answer that went astray, and no alarm for one that did not."""

import pytest

from reviewqueue.sources.evidence import Fate
from reviewqueue.sources.langgraph import warnings

GO = {"messages": [{"role": "user", "content": "Go."}]}
APPROVE = {"decisions": [{"type": "approve"}]}
NO_ZONE, IN_UTC = {"at": "2030-01-31 09:30"}, {"at": "2030-01-31T09:30:00+00:00"}


@pytest.mark.parametrize("graph", ["ask", "ask_twice", "loop", "subgraph", "hidden_loop"])
def test_an_answer_that_was_taken_raises_no_alarm(pause, graph):
    thread = pause(graph)
    assert thread.answer("again") is None
    assert not any(each.warnings for each in thread.read().pending)


def test_a_subgraph_without_checkpoints_does_not_take_its_answer(pause):
    thread = pause("no_checkpointer")
    assert thread.answer("yes").fate == Fate.NOT_TAKEN
    assert thread.acted_on() == []


def test_a_tool_node_is_known_under_any_name(pause):
    assert pause("named_tool_node").question().warnings == (warnings.SHARED_TASK,)


def test_an_answer_that_reached_another_tool_is_in_doubt(pause):
    thread = pause("shared_tool_node")
    before = thread.read()
    [shown] = before.pending
    finding = thread.answer("yes", before)
    assert shown.warnings == (warnings.SHARED_TASK,)
    assert shown.asked.payload != thread.acted_on()[0][0]
    assert finding.fate == Fate.IN_DOUBT


@pytest.mark.parametrize(
    ("graph", "input"),
    [
        ("shared_tool_node", {"tools": ["send_receipt"]}),
        ("reviews_calls", {}),
        ("middleware", {"tool_calls": [{"name": "pay", "args": {"note": None}}] * 2}),
        ("middleware_per_call", {"tool_calls": [{"name": "pay", "args": {}}] * 2}),
    ],
)
def test_tool_calls_that_share_no_task_get_no_warning(pause, graph, input):
    assert {each.warnings for each in pause(graph, input).read().pending} == {()}


def test_an_earlier_answer_without_an_id_is_not_given_to_an_unseen_question(pause):
    thread = pause("three_in_one")
    thread.run(command={"resume": "one"})
    assert [thread.answer("two"), thread.answer("three")] == [None, None]
    assert [answer for _, answer in thread.acted_on()] == ["one", "two", "three"]


def test_an_earlier_answer_without_an_id_is_not_reused_inside_a_hidden_subgraph(pause):
    thread = pause("hidden_loop")
    thread.run(command={"resume": "one"})
    assert thread.answer("two") is None
    assert [answer for _, answer in thread.acted_on()] == ["one", "two"]


def test_a_sibling_that_may_have_kept_its_answer_beside_a_refusal_is_in_error(pause, monkeypatch):
    thread = pause("typed_siblings")
    before = thread.read()
    values = {"slot": NO_ZONE, "note": "none"}
    [note] = [task for task in thread.agent.state(thread.key)["tasks"] if task["name"] == "note"]
    thread.resume(before, {each.interrupt_id: values[each.asked.node] for each in before.pending})
    # This version lets a sibling finish. Others cancel it, and it then still lists its question.
    state = thread.source.state_reply(thread.key)
    state["tasks"] = [note if task["name"] == "note" else task for task in state["tasks"]]
    monkeypatch.setattr(thread.source, "state_reply", lambda key: state)
    found = {p.asked.node: (bool(p.complaint), bool(p.error)) for p in thread.read().pending}
    assert found == {"slot": (True, False), "note": (False, True)}


def test_an_answer_that_needs_its_id_says_that_the_earlier_one_may_be_reused(pause):
    thread = pause("three_in_one")
    thread.run(command={"resume": "one"})
    assert thread.answer(None).fate == Fate.REUSED
    assert [answer for _, answer in thread.acted_on()] == ["one", None, "one"]


def test_an_earlier_answer_that_cannot_be_replaced_is_warned_of(pause):
    thread = pause("typed_siblings")
    note = next(each for each in thread.read().pending if each.asked.node == "note")
    thread.run(command={"resume": {note.interrupt_id: "none"}})
    thread.run(command={"resume": NO_ZONE})
    assert thread.question().warnings == (warnings.OLD_ANSWER,)


def test_an_answer_without_an_id_to_an_earlier_step_changes_nothing(pause):
    thread = pause("two_nodes")
    thread.run(command={"resume": "one"})
    interrupt_id = thread.question().interrupt_id
    thread.answer("two")
    assert thread.agent.runs(thread.key)[0]["kwargs"]["command"]["resume"] == {interrupt_id: "two"}


def test_an_answer_that_the_schema_refuses_comes_with_the_complaint(pause):
    finding = pause("typed_answer").answer(NO_ZONE)
    assert finding.fate == Fate.REFUSED
    assert finding.sentence.startswith(
        "The graph refused this answer: at: Input should have timezone info. "
    )


def test_a_refused_answer_leaves_the_same_question_free_to_take_another(pause):
    thread = pause("typed_answer")
    asked = thread.question()
    thread.answer(NO_ZONE)
    again = thread.read()
    assert (again.errors, again.find(asked.fingerprint).error) == ((), "")
    assert thread.answer(IN_UTC) is None
    assert thread.acted_on() == [("When?", IN_UTC["at"])]


def test_a_refusal_s_error_does_not_hold_up_siblings_after_a_better_answer(pause):
    thread = pause("typed_siblings")
    [slot] = [each.interrupt_id for each in thread.read().pending if each.asked.node == "slot"]
    for value in (NO_ZONE, IN_UTC):
        after = thread.resume(thread.read(), {slot: value})
    assert (after.errors, [each.asked.node for each in after.pending]) == ((), ["note"])


def test_a_validation_error_after_the_answer_was_taken_is_no_refusal(pause):
    thread = pause("typed_then_fails")
    assert thread.answer(IN_UTC) is None
    assert "validation error" in thread.question().error


def test_a_node_that_kept_the_bad_answer_is_found_out_by_the_next(pause):
    thread = pause("typed_by_hand")
    thread.answer(NO_ZONE)
    assert thread.answer(IN_UTC) is None
    assert "validation error" in thread.question().error


@pytest.mark.parametrize(
    ("graph", "input", "value"),
    [
        ("router_fails", {}, "yes"),
        ("nested_router_fails", {}, "yes"),
        ("subagent_fails", GO, APPROVE),
    ],
)
def test_a_failure_after_the_answer_was_acted_on_says_so(pause, graph, input, value):
    finding = pause(graph, input).answer(value)
    assert finding.fate == Fate.FAILED_LATER
    assert "ConnectionError" in finding.sentence


@pytest.mark.parametrize("graph", ["ask", "hidden_loop"])
def test_a_node_that_raises_on_its_answer_has_not_gone_past_it(pause, graph):
    assert pause(graph).answer("boom") is None


def test_a_poll_leaves_a_question_alone(pause):
    thread = pause("ask")
    before = thread.read()
    thread.run(input=None)
    assert not thread.read().moved_on(before.newest_run_id, before.pending[0].interrupt_id)


def test_a_poll_that_is_given_an_old_answer_is_not_taken_for_harmless(pause):
    thread = pause("three_in_one")
    thread.run(command={"resume": "one"})
    before = thread.read()
    thread.run(input=None)
    assert thread.question().asked.payload == "third?"
    assert thread.read().moved_on(before.newest_run_id, before.pending[0].interrupt_id)


@pytest.mark.parametrize(("graph", "harmless"), [("ask", True), ("stops_asking", False)])
def test_a_poll_just_before_our_run_is_harmless_unless_the_thread_moved(pause, graph, harmless):
    thread = pause(graph)
    before = thread.read()
    thread.run(input=None)
    _, poll, _ = thread.resume(before, {before.pending[0].interrupt_id: "yes"}).runs
    assert poll.changed_nothing == harmless
