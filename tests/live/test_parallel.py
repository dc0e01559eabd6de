import pytest

from tests.live.steps import acted_on, answer, asking, decide, fresh, just_before, stage, statuses

THREE = {"payloads": ["A?", "B?", "C?"]}


@pytest.mark.parametrize("graph", ["parallel", "parallel_subgraph"])
def test_each_question_is_an_item_answered_alone_or_in_one_run_with_others(open_desk, graph):
    desk = open_desk(graph)
    thread = desk.pause(THREE)
    items = asking(desk, thread)

    answer(desk, items["B?"], "b")
    desk.sync()
    assert asking(desk, thread) == {"A?": items["A?"], "C?": items["C?"]}
    decide(desk, items["C?"], "c")
    answer(desk, items["A?"], "a")

    assert acted_on(desk, thread) == [("A?", "a"), ("B?", "b"), ("C?", "c")]
    assert statuses(desk, thread) == ["delivered"] * 3
    assert len(desk.agent.runs(thread)) == 3


@pytest.mark.parametrize("graph", ["parallel", "parallel_subgraph"])
def test_a_sibling_answered_elsewhere_leaves_the_others_open(open_desk, graph):
    desk = open_desk(graph)
    thread = desk.pause(THREE)
    items = asking(desk, thread)

    desk.agent.answer(thread, "a", items["A?"].interrupt_id)
    desk.sync(sweep=False)
    assert asking(desk, thread) == {"B?": items["B?"], "C?": items["C?"]}
    desk.agent.answer(thread, "b", items["B?"].interrupt_id)
    answer(desk, items["C?"], "c")

    assert acted_on(desk, thread) == [("A?", "a"), ("B?", "b"), ("C?", "c")]
    assert statuses(desk, thread) == ["superseded", "superseded", "delivered"]


def test_a_node_that_returns_nothing_is_not_asked_again(open_desk):
    desk = open_desk("silent_siblings")
    thread = desk.pause()
    answer(desk, asking(desk, thread)["A?"], "a")
    assert statuses(desk, thread) == ["delivered", "open"]
    assert acted_on(desk, thread) == [("A?", "a")]


def test_a_sibling_answered_between_check_and_send_is_no_race(open_desk):
    desk = open_desk("parallel")
    thread = desk.pause({"payloads": ["A?", "B?"]})
    items = asking(desk, thread)
    just_before(desk, "resume", lambda: desk.agent.answer(thread, "a", items["A?"].interrupt_id))
    answer(desk, items["B?"], "b")
    assert acted_on(desk, thread) == [("A?", "a"), ("B?", "b")]
    assert fresh(items["B?"]).status == "delivered"


def test_an_older_server_gets_a_subgraph_s_answers_only_together(open_desk):
    desk = open_desk("parallel_subgraph")
    stage(desk, "_may_rerun_siblings", lambda real: True)
    thread = desk.pause({"payloads": ["A?", "B?"]})
    items = asking(desk, thread)

    held = decide(desk, items["A?"], "a")
    desk.visit()
    assert "would run its step twice" in held.deliveries.get().cause
    answer(desk, items["B?"], "b")

    assert (acted_on(desk, thread), len(desk.agent.runs(thread))) == ([("A?", "a"), ("B?", "b")], 2)
