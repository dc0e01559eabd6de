"""Questions and work that a thread's state does not show."""

import pytest

from reviewqueue.items import repeats
from reviewqueue.lib.errors import Forbidden
from tests.live.steps import TWO, answer, ask_again, fresh, statuses

GO = {"messages": [{"role": "user", "content": "Go."}]}


def test_each_question_of_a_factory_s_graph_is_an_item(open_desk):
    desk = open_desk("factory")
    thread = desk.pause(TWO, context={"needs_review": True})
    for value in ("yes", "no"):
        answer(desk, desk.item(thread), value)
    assert desk.agent.answers(thread) == ["yes", "no"]
    assert statuses(desk, thread) == ["delivered"] * 2


def test_a_copied_thread_is_an_item_of_its_own(open_desk):
    desk = open_desk("ask")
    original = desk.pause()
    copy = desk.agent.client.threads.copy(original)["thread_id"]
    desk.sync()
    answer(desk, desk.item(copy), "yes")
    assert (desk.agent.answers(copy), statuses(desk, original)) == (["yes"], ["open"])


@pytest.mark.parametrize("graph", ["router_fails", "nested_router_fails"])
def test_an_answer_whose_router_failed_can_be_asked_again(open_desk, graph):
    desk = open_desk(graph)
    thread = desk.pause()
    item = desk.item(thread)
    answer(desk, item, "yes")
    assert (fresh(item).status, item.jammed) == ("failed", True)
    assert "The look-up is down" in item.note
    ask_again(desk, item, by=desk.cast.admin)
    desk.deliver()
    answer(desk, desk.item(thread), "yes")
    assert desk.agent.answers(thread) == ["yes", "yes", "paid"]


def test_asking_a_subagent_again_needs_an_admin_and_marks_the_repeat(open_desk):
    desk = open_desk("subagent_fails")
    thread = desk.pause(GO)
    item = desk.item(thread)
    desk.decide(item, {"choice": "approve"})
    desk.deliver()
    item = desk.item(thread, "failed")
    with pytest.raises(Forbidden):
        ask_again(desk, item)
    ask_again(desk, item, by=desk.cast.admin)
    desk.deliver()
    assert desk.item(thread).repeated


def test_questions_that_their_own_nodes_ask_hide_no_work(open_desk):
    desk = open_desk("parallel")
    thread = desk.pause({"payloads": ["A?", "B?"]})
    item = desk.items(thread)[0]
    answer(desk, item, "boom")
    assert repeats.if_asked_again(fresh(item)) == []
