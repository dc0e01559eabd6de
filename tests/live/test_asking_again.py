"""A graph raises on an answer. Every such thread must keep a way forward."""

import pytest
from django.utils import timezone

from reviewqueue.delivery import recovery, verifying
from reviewqueue.items import repeats
from reviewqueue.lib.errors import Forbidden
from reviewqueue.models import Thread
from reviewqueue.sources.base import Rejected
from tests.live.steps import (
    TWO,
    acted_on,
    answer,
    ask_again,
    asking,
    decide,
    end_thread,
    fresh,
    just_before,
    stage,
    statuses,
)
from tests.rig.desk import eventually

BOTH = {"payloads": ["A?", "B?"]}


class Crash(BaseException):
    """No handler of the worker's catches it."""


def jam(desk, item):
    answer(desk, item, "boom")
    assert (fresh(item).status, item.jammed) == ("failed", True)
    return item


def unjam(desk, item, by=None):
    """Gives each question that is then open, and whether it is marked as repeated."""
    decision = ask_again(desk, item, by)
    desk.deliver()
    assert fresh(decision).outcome == "delivered"
    return {asked: each.repeated for asked, each in asking(desk, item.thread.key).items()}


def unjam_as_admin(desk, item):
    with pytest.raises(Forbidden, match="an admin must do it"):
        ask_again(desk, item)
    return unjam(desk, item, desk.cast.admin)


def test_a_reviewer_asks_again_as_often_as_the_graph_raises(open_desk):
    desk = open_desk("ask")
    thread = desk.pause({"payload": "A?"})
    for _ in range(2):
        item = jam(desk, desk.item(thread))
        desk.sync()
        assert "cannot use the answer 'boom'" in fresh(item).note
        assert unjam(desk, item) == {"A?": False}
    answer(desk, desk.item(thread), "yes")
    assert desk.agent.answers(thread) == ["yes"]
    assert statuses(desk, thread) == ["superseded", "superseded", "delivered"]


@pytest.mark.parametrize(
    ("graph", "received"), [("two_in_one", ["again", "two"]), ("subgraph", ["one", "again", "two"])]
)
def test_a_second_question_starts_over_at_the_first_which_is_marked(open_desk, graph, received):
    desk = open_desk(graph)
    thread = desk.pause(TWO)
    first = desk.item(thread)
    answer(desk, first, "one")
    jammed = jam(desk, desk.item(thread))

    assert first.pk in [each.item for each in repeats.if_asked_again(jammed)]
    assert unjam_as_admin(desk, jammed) == {"Pay 5?": True}
    answer(desk, desk.item(thread), "again")
    assert not desk.item(thread).repeated
    answer(desk, desk.item(thread), "two")
    assert desk.agent.answers(thread) == received


@pytest.mark.parametrize("graph", ["parallel", "parallel_subgraph"])
def test_a_sibling_that_ran_earlier_stays_marked_through_two_askings(open_desk, graph):
    desk = open_desk(graph)
    thread = desk.pause(BOTH)
    answer(desk, asking(desk, thread)["A?"], "a")
    for _ in range(2):
        jammed = jam(desk, asking(desk, thread)["B?"])
        assert unjam_as_admin(desk, jammed) == {"A?": True, "B?": False}
    assert desk.agent.answers(thread) == ["a"]


def test_a_sibling_answered_in_the_failing_run_counts_as_having_run(open_desk):
    desk = open_desk("parallel")
    thread = desk.pause(BOTH)
    items = asking(desk, thread)
    decide(desk, items["A?"], "a")
    jam(desk, items["B?"])
    assert fresh(items["A?"]).status in ("delivered", "unknown")
    assert unjam_as_admin(desk, items["B?"]) == {"A?": True, "B?": False}


def test_an_answer_is_held_while_a_sibling_is_in_error_and_then_asked_afresh(open_desk):
    desk = open_desk("parallel")
    thread = desk.pause(BOTH)
    items = asking(desk, thread)
    jam(desk, items["B?"])
    held = decide(desk, items["A?"], "a")
    desk.visit()
    assert held.deliveries.get().cause == verifying.HELD_BY_ERROR

    assert unjam(desk, items["B?"]) == {"A?": False, "B?": False}
    assert (fresh(held).outcome, held.unread_outcome) == ("not_sent", True)
    assert desk.agent.answers(thread) == []


def test_a_jam_caused_elsewhere_is_listed_and_can_be_asked_again(open_desk):
    desk = open_desk("ask")
    thread = desk.pause({"payload": "A?"})
    desk.agent.answer(thread, "boom")
    desk.sync(sweep=False)
    assert statuses(desk, thread) == ["superseded", "failed"]
    assert unjam(desk, desk.item(thread, "failed")) == {"A?": False}


def test_a_sibling_executed_elsewhere_beside_a_jam_counts_as_having_run(open_desk):
    desk = open_desk("parallel")
    thread = desk.agent.pause(BOTH)
    ids = {each["value"]: each["id"] for each in desk.agent.state(thread)["interrupts"]}
    desk.agent.answer(thread, "boom", ids["B?"])
    desk.agent.answer(thread, "a", ids["A?"])
    desk.sync()
    assert unjam_as_admin(desk, desk.item(thread, "failed")) == {"A?": True, "B?": False}


def test_a_crash_between_the_copy_and_the_run_is_carried_on_from(open_desk):
    desk = open_desk("ask")
    thread = desk.pause({"payload": "A?"})
    ask_again(desk, jam(desk, desk.item(thread)))

    def copy_and_crash(real, *args):
        real(*args)
        raise Crash

    stage(desk, "copy", copy_and_crash)
    with pytest.raises(Crash):
        desk.visit()
    Thread.objects.update(leased_until=timezone.now())
    desk.sync()
    desk.deliver()
    answer(desk, desk.item(thread), "yes")
    assert desk.agent.answers(thread) == ["yes"]


@pytest.mark.parametrize(
    ("remedy", "after"), [(ask_again, ["superseded", "open"]), (end_thread, ["dismissed"])]
)
def test_a_run_refused_after_the_copy_leaves_a_way_forward(open_desk, remedy, after):
    desk = open_desk("ask")
    thread = desk.pause({"payload": "A?"})
    item = jam(desk, desk.item(thread))

    def refuse():
        raise Rejected("The deployment refused the request (HTTP 400).", 400)

    just_before(desk, "resume", refuse)
    ask_again(desk, item)
    desk.deliver()
    desk.visit()
    desk.sync()
    assert statuses(desk, thread) == ["failed"]
    remedy(desk, fresh(item))
    desk.deliver()
    assert statuses(desk, thread) == after


def test_a_run_cancelled_after_it_took_the_answer_is_in_doubt_and_never_sent_again(open_desk, cast):
    desk = open_desk("hangs_after")
    thread = desk.pause()
    item = asking(desk, thread)["A?"]
    decide(desk, item, "yes")
    desk.visit()
    eventually(lambda: desk.agent.answers(thread), "the graph to act")
    desk.agent.client.runs.cancel(thread, desk.agent.runs(thread)[0]["run_id"], wait=True)
    desk.deliver()
    assert statuses(desk, thread) == ["unknown", "open"]

    recovery.send_again(cast.admin.actor, item.pk, item.deliveries.get().pk)
    desk.deliver()
    assert unjam_as_admin(desk, fresh(item)) == {"A?": True, "B?": False}
    assert desk.agent.answers(thread) == ["yes"]


def test_a_failure_in_a_later_node_is_not_a_failed_delivery(open_desk):
    desk = open_desk("fails_later")
    thread = desk.pause()
    answer(desk, desk.item(thread), "yes")
    desk.sync()
    assert (statuses(desk, thread), desk.agent.answers(thread)) == (["delivered"], ["yes"])
    note = desk.item(thread, "delivered").note
    assert "Another step then failed" in note
    assert "The ledger is closed" in note


@pytest.mark.parametrize("decided", [False, True], ids=["open", "decided"])
def test_a_question_beside_a_failed_step_that_asks_nothing_can_be_asked_again(open_desk, decided):
    desk = open_desk("fails_beside")
    thread = desk.pause()
    items = asking(desk, thread)
    desk.agent.answer(thread, "closed", items["A?"].interrupt_id)
    if decided:
        decide(desk, items["B?"], "b")
        desk.visit()
    desk.sync()

    jammed = asking(desk, thread, "failed")["B?"]
    assert "The ledger is closed" in jammed.note
    assert unjam_as_admin(desk, jammed) == {"A?": True, "B?": False}
    assert acted_on(desk, thread) == [("A?", "closed")]
