"""No item is missed or doubled, whatever the listings do."""

from dataclasses import replace

import pytest

from reviewqueue.items.status import awaits_a_person
from reviewqueue.models import Item, Sync
from reviewqueue.sources.base import TooLarge
from reviewqueue.sync import job, mirror
from tests.live.steps import answer, decide, fresh, stage, statuses
from tests.rig.desk import eventually


@pytest.fixture(autouse=True)
def small_pages(monkeypatch):
    monkeypatch.setattr(job, "POLL_PAGE", 3)
    monkeypatch.setattr(job, "SWEEP_PAGE", 3)


def queue():
    return sorted(Item.objects.filter(status="open").values_list("thread__key", flat=True))


def cancel_beside_a_question(agent):
    thread = agent.client.threads.create()["thread_id"]
    run = agent.client.runs.create(thread, agent.id, input={})
    eventually(lambda: agent.state(thread)["interrupts"], "the question")
    agent.client.runs.cancel(thread, run["run_id"], wait=True)
    agent.wait(thread)
    return thread


def test_polling_alone_finds_a_burst_of_several_pages(open_desk):
    desk = open_desk("ask")
    early = desk.pause()
    burst = desk.agent.pause_many([{}] * 8)
    desk.sync(sweep=False)
    assert queue() == sorted([early, *burst])


def test_threads_that_come_and_go_during_a_sweep_are_neither_missed_nor_doubled(open_desk):
    desk = open_desk("ask")
    threads = set(desk.agent.pause_many([{}] * 8))
    changes = ["go", "come", "go"]

    def shifting(real, **query):
        rows = real(**query)
        if query["paused_only"] and changes:
            if changes.pop() == "come":
                threads.add(desk.agent.pause())
            else:
                desk.agent.client.threads.delete(rows[0].key)
                threads.remove(rows[0].key)
        return rows

    stage(desk, "threads", shifting)
    desk.sync()
    assert not changes
    assert threads <= set(queue())
    desk.sync()
    assert queue() == sorted(threads)


def test_threads_that_share_a_timestamp_are_all_found(open_desk):
    desk = open_desk("ask")

    def tied(real, *, paused_only, offset, limit):
        rows = sorted(real(paused_only=paused_only, offset=0, limit=100), key=lambda row: row.key)
        return [replace(row, updated_at="2026-01-01") for row in rows[offset : offset + limit]]

    stage(desk, "threads", tied)
    threads = []
    for _ in range(2):
        threads += desk.agent.pause_many([{}] * 5)
        desk.sync()
        assert queue() == sorted(threads)


def test_a_listing_that_leaves_a_thread_out_does_not_close_its_item(open_desk):
    desk = open_desk("ask")
    thread = desk.pause()
    stage(desk, "threads", lambda real, **query: [])
    desk.sync()
    assert statuses(desk, thread) == ["open"]


def test_a_question_answered_elsewhere_leaves_the_queue_at_the_next_poll(open_desk):
    desk = open_desk("ask")
    thread = desk.pause()
    desk.agent.answer(thread, "yes")
    desk.sync(sweep=False)
    assert desk.item(thread, "superseded").note == mirror.ANSWERED_ELSEWHERE


def test_a_deployment_that_loses_its_data_gets_no_old_answer(open_desk):
    desk = open_desk("ask")
    threads = gone, decided, reborn = desk.agent.pause_many([{}] * 3)
    desk.sync()
    decisions = [decide(desk, desk.item(thread), "old") for thread in (decided, reborn)]
    for thread in threads:
        desk.agent.client.threads.delete(thread)
    desk.agent.client.runs.create(reborn, desk.agent.id, input={}, if_not_exists="create")
    desk.agent.wait(reborn)

    desk.sync()
    desk.deliver()
    assert desk.item(gone, "superseded").note == mirror.GONE
    assert [fresh(decision).outcome for decision in decisions] == ["not_sent"] * 2
    assert queue() == [reborn]
    answer(desk, desk.item(reborn), "new")
    assert desk.agent.answers(reborn) == ["new"]


def test_a_question_that_outlives_a_cancelled_run_stays_in_the_queue_once(open_desk):
    desk = open_desk("hangs_beside")
    desk.sync()
    thread = cancel_beside_a_question(desk.agent)
    desk.sync(sweep=False)
    assert queue() == [thread]

    run = desk.agent.client.runs.create(thread, desk.agent.id, input=None)
    desk.agent.client.runs.cancel(thread, run["run_id"], wait=True)
    desk.agent.wait(thread)
    desk.sync()
    # It is jammed, and not open, if the cancellation caught its own task running.
    assert sum(map(awaits_a_person, desk.items(thread, None))) == 1


@pytest.mark.parametrize(("graph", "status"), [("hangs_beside", "open"), ("ask", "failed")])
def test_a_new_inbox_finds_older_questions_that_are_not_listed_as_paused(open_desk, graph, status):
    desk = open_desk(graph)
    if graph == "ask":
        desk.agent.answer(thread := desk.agent.pause(), "boom")
    else:
        thread = cancel_beside_a_question(desk.agent)
    for _ in range(job.POLL_PAGE + 1):
        desk.agent.client.threads.create(metadata={"assistant_id": desk.agent.id})
    desk.sync()
    assert statuses(desk, thread) == [status]


@pytest.mark.parametrize(("fits", "found"), [(4, 6), (0, 0)])
def test_an_over_large_reply_is_asked_for_in_smaller_pages(open_desk, monkeypatch, fits, found):
    monkeypatch.setattr(job, "POLL_PAGE", 20)
    monkeypatch.setattr(job, "SWEEP_PAGE", 500)
    desk = open_desk("ask")
    desk.agent.pause_many([{}] * 6)

    def limited(real, **query):
        if query["limit"] > fits:
            raise TooLarge("The deployment's reply was larger than 64 MB.")
        return real(**query)

    stage(desk, "threads", limited)
    desk.sync()
    assert len(queue()) == found
    assert ("64 MB" in Sync.objects.get().failure) == (not found)
