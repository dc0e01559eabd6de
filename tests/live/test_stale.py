"""An answer reaches the question that was shown, or none."""

import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from reviewqueue.decisions import decide as decisions
from reviewqueue.delivery import recovery
from reviewqueue.lib.errors import Conflict
from reviewqueue.models import Decision, Delivery
from reviewqueue.questions.stored import parse_answers
from tests.live.steps import TWO, answer, decide, fresh, just_before, statuses


@pytest.mark.parametrize("graph", ["two_nodes", "two_in_one", "ask_twice", "loop", "subgraph"])
@pytest.mark.parametrize("synced", [False, True], ids=["unsynced", "synced"])
def test_a_stale_tab_never_answers_the_next_question(open_desk, graph, synced):
    desk = open_desk(graph)
    thread = desk.pause(TWO)
    stale = desk.item(thread)
    desk.agent.answer(thread, "elsewhere")

    if synced:
        desk.sync(sweep=False)
        with pytest.raises(Conflict, match="answered elsewhere"):
            decide(desk, stale, "stale")
    else:
        decision = decide(desk, stale, "stale")
        desk.deliver()
        assert (fresh(decision).outcome, decision.unread_outcome) == ("not_sent", True)

    answer(desk, desk.item(thread), "done")
    assert desk.agent.answers(thread) == ["elsewhere", "done"]
    assert statuses(desk, thread) == ["superseded", "delivered"]


def test_a_second_tab_cannot_answer_the_same_question_asked_again(open_desk):
    desk = open_desk("ask_twice")
    thread = desk.pause()
    first = desk.item(thread)
    answer(desk, first, "one")
    with pytest.raises(Conflict, match="You have already decided"):
        decide(desk, first, "stale")
    answer(desk, desk.item(thread), "two")
    assert desk.agent.answers(thread) == ["one", "two"]


def test_racing_reviewers_make_one_decision_and_the_losers_are_told_whose(
    transactional_db, open_desk, cast
):
    desk = open_desk("loop")
    thread = desk.pause()
    item = desk.item(thread)
    people = [cast.reviewer, cast.colleague, cast.admin]
    start = threading.Barrier(len(people))

    def race(person):
        start.wait()
        try:
            decide(desk, item, person.name, by=person)
        except Conflict as refusal:
            return str(refusal)
        finally:
            connection.close()

    with ThreadPoolExecutor(len(people)) as pool:
        refusals = [each for each in pool.map(race, people) if each]
    desk.deliver()

    winner = Decision.objects.get().actor
    assert [each.partition(" has already decided")[0] for each in refusals] == [winner] * 2
    assert desk.agent.answers(thread) == [winner]


def test_a_held_answer_is_not_sent_early_and_can_be_taken_back(open_desk, cast):
    desk = open_desk("ask")
    thread = desk.pause()
    item = desk.item(thread)

    def hold(value):
        answers = parse_answers([{"choice": "submit", "value": value}])
        decision = decisions.decide(cast.reviewer.actor, item.pk, answers, None, timedelta(hours=1))
        desk.visit()
        desk.sync()
        assert len(desk.agent.runs(thread)) == 1
        return decision.deliveries.get()

    recovery.take_back(cast.reviewer.actor, item.pk, hold("mistake").pk)
    assert statuses(desk, thread) == ["open"]
    Delivery.objects.filter(pk=hold("meant").pk).update(not_before=timezone.now())
    desk.deliver()
    assert desk.agent.answers(thread) == ["meant"]


def test_an_answer_taken_back_while_the_worker_reads_is_not_sent(open_desk, cast):
    desk = open_desk("ask")
    thread = desk.pause()
    item = desk.item(thread)
    delivery = decide(desk, item, "mistake").deliveries.get()
    just_before(desk, "read", lambda: recovery.take_back(cast.reviewer.actor, item.pk, delivery.pk))
    desk.deliver()
    assert (len(desk.agent.runs(thread)), statuses(desk, thread)) == (1, ["open"])


@pytest.mark.parametrize(
    ("graph", "received"), [("two_in_one", ["elsewhere", "ours"]), ("two_nodes", ["elsewhere"])]
)
def test_another_client_s_run_between_check_and_send_is_flagged(open_desk, graph, received):
    desk = open_desk(graph)
    thread = desk.pause(TWO)
    item = desk.item(thread)
    just_before(desk, "resume", lambda: desk.agent.answer(thread, "elsewhere"))
    answer(desk, item, "ours")

    assert desk.agent.answers(thread) == received
    assert (fresh(item).status, item.deliveries.get().raced) == ("unknown", True)
