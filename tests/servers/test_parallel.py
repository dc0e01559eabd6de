"""Several questions that wait on one thread."""

import pytest

from reviewqueue.lib.errors import Conflict
from reviewqueue.models import Delivery
from tests.servers.outside import asked, pairs, send, statuses

row = pytest.mark.row
BOTH = {"payloads": ["A?", "B?"]}


@row("Parallel questions")
@pytest.mark.parametrize("graph", ["parallel", "parallel_subgraph"])
def test_parallel_questions_answered_together_each_get_their_own(open_desk, server, limited, graph):
    desk = open_desk(graph)
    thread = desk.pause(BOTH)
    items = desk.items(thread)
    assert sorted(map(asked, items)) == ["A?", "B?"]
    if server == "langgraph-0.3":
        limited("shown, refused")
        for item in items:
            with pytest.raises(Conflict, match="too old to give them ids"):
                desk.decide(item, send("yes"))
        return
    for item in items:
        desk.decide(item, send(f"to {asked(item)}"))
    desk.deliver()
    assert sorted(pairs(desk, thread)) == [("A?", "to A?"), ("B?", "to B?")]
    assert statuses(desk, thread) == ["delivered"] * 2


@pytest.mark.parametrize(
    "graph",
    [
        pytest.param("parallel", marks=row("Parallel questions")),
        pytest.param("parallel_subgraph", marks=row("Parallel in a subgraph, one by one")),
    ],
)
def test_parallel_questions_answered_one_by_one_each_run_once(open_desk, server, limited, graph):
    if server == "langgraph-0.3":
        pytest.skip("They are refused.")
    desk = open_desk(graph)
    thread = desk.pause(BOTH)
    first, second = sorted(desk.items(thread), key=asked)
    desk.decide(second, send("to B?"))
    if (server, graph) == ("langgraph-1.0", "parallel_subgraph"):
        limited("held, sent together")
        desk.visit()
        assert "would run its step twice" in Delivery.objects.get(state="waiting").cause
        assert len(desk.agent.runs(thread)) == 1
    else:
        desk.deliver()
        assert pairs(desk, thread) == [("B?", "to B?")]
    desk.sync()
    desk.decide(first, send("to A?"))
    desk.deliver()
    assert sorted(pairs(desk, thread)) == [("A?", "to A?"), ("B?", "to B?")]
    assert statuses(desk, thread) == ["delivered"] * 2


@row("A sibling answered elsewhere")
def test_the_question_that_another_client_left_can_be_answered(open_desk, server, limited):
    desk = open_desk("parallel")
    thread = desk.pause(BOTH)
    before = desk.items(thread)
    desk.agent.answer(thread, "outside")
    desk.sync()
    left = desk.item(thread)
    # These do not show which question a run answered, so the old item cannot be trusted.
    renewed = server in ("langgraph-0.3", "aegra")
    if renewed:
        limited("as a new item")
    assert (left not in before) == renewed
    desk.decide(left, send("inbox"))
    desk.deliver()
    assert pairs(desk, thread) == [("A?", "outside"), ("B?", "inbox")]
    assert desk.item(thread, "delivered") == left
