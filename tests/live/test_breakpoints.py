import pytest

from tests.live.steps import CONTINUE, TWO, answer, fresh, just_before, statuses

both_depths = pytest.mark.parametrize("graph", ["breakpoint", "nested_breakpoint"])


def raise_amount(desk, thread):
    inner = desk.agent.state(thread)["tasks"][0].get("state")
    where = {"checkpoint": inner["checkpoint"]} if inner else {}
    desk.agent.client.threads.update_state(thread, {"amount": 9000}, **where)


def carry_on(desk, item):
    desk.decide(item, CONTINUE)
    desk.deliver()


@both_depths
def test_a_breakpoint_shows_its_next_node_and_state_and_continues(open_desk, graph):
    desk = open_desk(graph)
    thread = desk.pause({"amount": 5})
    item = desk.item(thread)
    assert item.content.asked().payload == {"next": ["pay"], "state": {"amount": 5, "paid": False}}
    carry_on(desk, item)
    assert (desk.agent.answers(thread), statuses(desk, thread)) == ([5], ["delivered"])


@both_depths
def test_an_amount_changed_before_continuing_is_not_paid_but_shown(open_desk, graph):
    desk = open_desk(graph)
    thread = desk.pause({"amount": 5})
    raise_amount(desk, thread)
    carry_on(desk, desk.item(thread))
    assert desk.agent.answers(thread) == []
    assert desk.item(thread).content.asked().payload["state"]["amount"] == 9000


@pytest.mark.parametrize("graph", ["breakpoint", "nested_breakpoint"])
def test_a_state_write_between_check_and_send_is_flagged(open_desk, graph):
    desk = open_desk(graph)
    thread = desk.pause({"amount": 5})
    item = desk.item(thread)
    just_before(desk, "resume", lambda: raise_amount(desk, thread))
    carry_on(desk, item)
    assert desk.agent.answers(thread) == [9000]
    assert (fresh(item).status, item.deliveries.get().raced) == ("unknown", True)


def test_a_run_s_own_breakpoints_survive_each_resume(open_desk):
    desk = open_desk("two_nodes")
    thread = desk.pause(TWO, interrupt_before=["ask_first", "ask_second"])
    assert desk.item(thread).title == "Paused before ask_first"
    carry_on(desk, desk.item(thread))
    answer(desk, desk.item(thread), "yes")
    assert desk.item(thread).title == "Paused before ask_second"
    assert desk.agent.answers(thread) == ["yes"]
