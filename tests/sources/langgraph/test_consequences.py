"""What a person is told before they answer, edit, end or rewind."""

from contextlib import closing

import pytest

from reviewqueue import questions
from reviewqueue.questions.model import Answer
from reviewqueue.sources.base import Rejected, Target
from reviewqueue.sources.langgraph import fidelity, warnings
from reviewqueue.sources.langgraph.threads import ThreadSource

GO = {"messages": [{"role": "user", "content": "Go."}]}


def edit(thread, **changes):
    before = thread.read()
    value = questions.read(before.pending[0].asked).resume([Answer("edit", changes)], "reviewer")
    thread.resume(before, {"": value})


def test_a_question_names_the_breakpoint_that_answering_passes(pause):
    [warning] = pause("breakpoint_beside").question().warnings
    assert "breakpoint before pay" in warning


def test_a_breakpoint_says_that_it_cannot_show_what_its_tasks_were_sent(pause):
    assert pause("breakpoint_sends").question().warnings == (warnings.SENDS,)


def test_an_edit_at_a_breakpoint_is_what_the_next_node_acts_on(pause):
    thread = pause("breakpoint", {"amount": 100})
    edit(thread, amount=40)
    assert thread.acted_on() == [(None, 40)]


def test_an_edit_leaves_the_keys_that_did_not_change_to_the_graph(pause):
    state = {"amount": 100, "total": 3, "notes": ["a"]}
    thread = pause("breakpoint_reducers", state)
    edit(thread, **state | {"amount": 40})
    assert thread.acted_on() == [(None, state | {"amount": 40})]


def test_an_edit_of_a_key_with_a_reducer_is_merged_as_its_button_warns(pause):
    thread = pause("breakpoint_reducers", {"total": 3})
    [part] = questions.read(thread.question().asked).question.parts
    edit(thread, total=1)
    assert "merged" in part.choice("edit").hint
    assert thread.acted_on()[0][1]["total"] == 4


@pytest.mark.parametrize("graph", ["nested_breakpoint", "breakpoint_sends"])
def test_an_edit_that_would_not_reach_the_next_node_is_neither_offered_nor_sent(pause, graph):
    thread = pause(graph, {"amount": 100})
    [part] = questions.read(thread.question().asked).question.parts
    assert [choice.id for choice in part.choices] == ["continue"]
    with pytest.raises(Rejected, match="Nothing was sent"):
        thread.resume(thread.read(), {"": {"amount": 40}})


def test_text_that_the_server_rewrote_is_warned_of(pause):
    assert pause("altered_argument", GO).question().warnings == (warnings.REPLACED_TEXT,)


@pytest.mark.parametrize(
    ("payload", "expected"),
    [
        ({"action_request": {"args": {"limits": [1, None]}}}, [warnings.REPLACED_NUMBER]),
        ({"action_request": {"args": {"limit": 1}}, "description": None}, []),
        ("a\ufffdb", [warnings.REPLACED_TEXT]),
    ],
)
def test_only_values_that_may_be_altered_are_warned_of(payload, expected):
    assert list(warnings.altered_values(payload)) == expected


@pytest.mark.parametrize(
    ("number", "warned"), [(2**53, False), (2**53 + 1, True), (-(2**63) + 1, True)]
)
def test_a_whole_number_that_javascript_would_round_is_warned_of(number, warned):
    assert bool(fidelity.rounding_warning({"accounts": [number]})) == warned


@pytest.mark.parametrize(("graph", "calls"), [("strict_chat", ("refund",)), ("ask", ())])
def test_a_question_names_the_tool_calls_that_ending_leaves_open(pause, graph, calls):
    assert pause(graph, GO).question().open_tool_calls == calls


@pytest.mark.parametrize(
    ("graph", "input", "steps"),
    [
        ("ask", {}, []),
        ("subgraph", {}, []),
        ("booked_first", {}, ["depot \u203a book"]),
        ("subagent_fails", GO, ["tools \u203a every step before the question"]),
    ],
)
def test_a_rewind_names_what_it_runs_again_at_once(pause, graph, input, steps):
    thread = pause(graph, input)
    thread.answer({"decisions": [{"type": "approve"}]})
    with closing(ThreadSource(Target(thread.agent.url), 30)) as source:
        asked_at = next(each for each in source.history(thread.key, 10) if each.questions)
        assert source.rerun_at_once(thread.key, asked_at) == steps
