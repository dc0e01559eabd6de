import pytest

from reviewqueue.decisions import decide as decisions
from reviewqueue.lib.errors import Conflict
from tests.live.steps import (
    TWO,
    acted_on,
    asking,
    decide,
    end_thread,
    fresh,
    just_before,
    statuses,
)

BOTH = {"payloads": ["A?", "B?"]}


@pytest.mark.parametrize(
    ("graph", "questions"), [("parallel", 2), ("parallel_subgraph", 2), ("breakpoint", 1)]
)
def test_ending_dismisses_every_question_and_runs_nothing(open_desk, graph, questions):
    desk = open_desk(graph)
    thread = desk.pause(BOTH)
    end_thread(desk, desk.items(thread)[0])
    desk.deliver()
    desk.sync()
    assert statuses(desk, thread) == ["dismissed"] * questions
    assert desk.agent.state(thread)["next"] == []
    assert (len(desk.agent.runs(thread)), desk.agent.received(thread)) == (1, [])


def test_ending_is_refused_once_the_thread_has_run_since_the_confirmation(open_desk, cast):
    desk = open_desk("parallel")
    thread = desk.pause(BOTH)
    first, second = asking(desk, thread).values()
    confirmed = decisions.thread_version(first)
    desk.agent.answer(thread, "b", second.interrupt_id)

    decision = end_thread(desk, first)
    with pytest.raises(Conflict, match="is ending this thread"):
        decide(desk, second, "late")
    desk.deliver()
    assert fresh(decision).outcome == "not_sent"
    with pytest.raises(Conflict, match="has changed since you looked"):
        decisions.end_thread(cast.reviewer.actor, first.pk, confirmed)

    decide(desk, first, "a")
    desk.deliver()
    assert acted_on(desk, thread) == [("A?", "a"), ("B?", "b")]


def test_a_run_between_check_and_ending_is_flagged(open_desk):
    desk = open_desk("two_in_one")
    thread = desk.pause(TWO)
    item = desk.item(thread)
    just_before(desk, "end", lambda: desk.agent.answer(thread, "elsewhere"))
    end_thread(desk, item)
    desk.deliver()
    assert (fresh(item).status, item.deliveries.get().raced) == ("unknown", True)
