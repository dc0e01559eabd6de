"""Answers that the graph did not take, or took elsewhere. None of them is just delivered."""

import pytest

from reviewqueue.decisions import timers
from reviewqueue.models import Oversight
from tests.live.steps import acted_on, answer, decide, fresh, just_before, statuses
from tests.rig.policies import add_policy, wait

NO_ZONE, IN_UTC = {"at": "2030-01-31 09:30"}, {"at": "2030-01-31T09:30:00Z"}


def give(desk, item, value, by=None):
    """Whatever the question calls its one choice."""
    [part] = desk.cast.admin.api()("GET", f"/items/{item.pk}").json()["parts"]
    return desk.decide(fresh(item), {"choice": part["choices"][0]["id"], "value": value}, by=by)


def test_an_answer_that_the_graph_did_not_take_is_failed(open_desk):
    desk = open_desk("no_checkpointer")
    item = desk.item(thread := desk.pause())

    answer(desk, item, "yes")

    assert (desk.agent.answers(thread), fresh(item).status) == ([], "failed")
    assert "checkpointer=False" in item.note
    resumes = [run["kwargs"]["command"]["resume"] for run in desk.agent.runs(thread)[:-1]]
    assert resumes == [{item.interrupt_id: "yes"}]


def test_an_answer_that_reached_another_tool_is_unknown(open_desk):
    desk = open_desk("shared_tool_node")
    item = desk.item(thread := desk.pause({"messages": []}))

    answer(desk, item, "yes")

    assert item.content.asked().payload == "Send the receipt?"
    assert (acted_on(desk, thread), fresh(item).status) == ([("Refund 900?", "yes")], "unknown")
    assert "may have reached another tool" in item.note


def answered_without_an_id(desk):
    thread = desk.agent.pause()
    desk.agent.client.runs.wait(thread, desk.agent.id, command={"resume": "one"})
    desk.sync()
    return thread


def test_an_earlier_answer_is_not_given_to_a_question_that_nobody_saw(open_desk):
    desk = open_desk("three_in_one")
    thread = answered_without_an_id(desk)

    for value in ("two", "three"):
        answer(desk, desk.item(thread), value)

    assert desk.agent.answers(thread) == ["one", "two", "three"]
    assert [each.note for each in desk.items(thread, "delivered")] == ["", ""]


def test_where_it_cannot_be_kept_from_one_the_item_says_so(open_desk):
    desk = open_desk("three_in_one")
    thread = answered_without_an_id(desk)

    answer(desk, desk.item(thread), None)

    assert desk.agent.answers(thread) == ["one", None, "one"]
    assert "nobody saw the question" in desk.item(thread, "delivered").note


def test_a_failure_on_the_way_to_the_approved_step_says_that_the_answer_was_acted_on(open_desk):
    desk = open_desk("router_fails")
    item = desk.item(thread := desk.pause())

    answer(desk, item, "yes")

    assert (desk.agent.answers(thread), fresh(item).status) == (["yes"], "failed")
    assert "took this answer, then failed" in item.note


@pytest.mark.parametrize("moment", ["before", "after"])
def test_a_poll_beside_our_run_is_no_race(open_desk, moment):
    desk = open_desk("two_nodes")
    item = desk.item(thread := desk.pause())

    def poll():
        desk.agent.wait(thread)
        desk.agent.client.runs.wait(thread, desk.agent.id, input=None)

    decide(desk, item, "yes")
    if moment == "before":
        just_before(desk, "resume", poll)
    desk.visit()
    if moment == "after":
        poll()
    desk.deliver()

    assert (desk.agent.answers(thread), statuses(desk, thread)) == (["yes"], ["delivered", "open"])


def test_an_answer_that_the_schema_refuses_reopens_its_item(open_desk):
    desk = open_desk("typed_answer")
    item = desk.item(thread := desk.pause())

    refused = give(desk, item, NO_ZONE)
    desk.deliver()
    desk.sync()

    assert (statuses(desk, thread), fresh(refused).outcome) == (["open"], "failed")
    assert "timezone" in refused.deliveries.get().cause
    give(desk, item, IN_UTC)
    desk.deliver()
    assert desk.agent.answers(thread) == ["2030-01-31T09:30:00+00:00"]
    assert statuses(desk, thread) == ["delivered"]


def test_a_refusal_that_the_node_made_itself_is_never_stated_as_fact(open_desk):
    desk = open_desk("typed_by_hand")
    item = desk.item(thread := desk.pause())

    causes = []
    for value in (NO_ZONE, IN_UTC):
        given = give(desk, item, value)
        desk.deliver()
        causes.append(given.deliveries.get().cause.real())

    assert "it will run with this answer again" in causes[0]
    assert "a second time in place of this one" in causes[1]
    assert statuses(desk, thread) == ["failed"]


def test_after_a_refusal_approvals_start_again(open_desk, cast):
    desk = open_desk("typed_answer")
    add_policy(desk.inbox, approvals=2)
    item = desk.item(thread := desk.pause())
    for person in (cast.reviewer, cast.colleague):
        give(desk, item, NO_ZONE, by=person)
    desk.deliver()
    timers.fire_due()

    assert Oversight.objects.get().approvals_given == 0
    assert give(desk, item, NO_ZONE, by=cast.colleague).outcome == "collecting"
    assert desk.agent.answers(thread) == []


def test_after_a_refusal_no_policy_answers(open_desk):
    desk = open_desk("typed_answer")
    item = desk.item(desk.pause())
    give(desk, item, NO_ZONE)
    desk.deliver()

    add_policy(desk.inbox, deadline={"after": "1m", "default": {"verdict": "refuse"}})
    wait(hours=1)

    assert (fresh(item).status, item.decisions.count()) == ("open", 1)
    [left] = item.events.filter(kind="policy.left_to_people")
    assert "An earlier answer" in left.content.read()["cause"]


@pytest.mark.parametrize(("cancelled", "status"), [(False, "delivered"), (True, "unknown")])
def test_an_answer_sent_beside_a_refused_one_is_unknown_unless_the_thread_shows_it(
    open_desk, monkeypatch, cancelled, status
):
    desk = open_desk("typed_siblings")
    thread = desk.pause()
    items = {each.content.node: each for each in desk.items(thread)}
    [waiting] = [task for task in desk.agent.state(thread)["tasks"] if task["name"] == "note"]
    give(desk, items["slot"], NO_ZONE)
    decide(desk, items["note"], "none")
    desk.visit()
    desk.agent.wait(thread)
    if cancelled:  # As by versions that stop a failing task's siblings, which then still ask.
        source = desk.connections.to(desk.inbox)
        state = source.state_reply(thread)
        state["tasks"] = [waiting if task["name"] == "note" else task for task in state["tasks"]]
        monkeypatch.setattr(source, "state_reply", lambda key: state)

    desk.deliver()

    assert (desk.agent.answers(thread), fresh(items["note"]).status) == (["none"], status)
    assert "timezone" in items["slot"].deliveries.get().cause
    assert fresh(items["slot"]).status == "open"
