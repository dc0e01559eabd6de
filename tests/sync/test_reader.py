"""One bad thread never stops a sync."""

from dataclasses import replace

import pytest
from django.db import connection
from django.utils import timezone

from reviewqueue.delivery.job import DeliveryJob
from reviewqueue.inboxes import actions
from reviewqueue.lib import jsontext
from reviewqueue.models import Delivery, Hint, Inbox, Sync
from reviewqueue.queue import health
from reviewqueue.sources.base import TooLarge, Unavailable, Uncertain
from reviewqueue.sync import hints, mirror, reader
from tests.faults import proxy as faults
from tests.live.steps import TWO, answer, decide, end_thread, just_before, stage, statuses


def trouble():
    return next(iter(health.troubles(list(Inbox.objects.all())).values()), None)


def raising(error):
    def spoil(snapshot):
        raise error

    return spoil


SPOILERS = {
    "server error": raising(Uncertain("The deployment failed (HTTP 500).")),
    "over-large reply": raising(TooLarge("The deployment's reply was larger than 64 MB.")),
    "forbidden": raising(Unavailable("The deployment refused the key (HTTP 403).")),
    "unforeseen": raising(RecursionError()),
    "refused by the database": lambda snapshot: replace(snapshot, checkpoint_id=None),
}


@pytest.mark.parametrize("spoil", SPOILERS.values(), ids=SPOILERS)
def test_an_unreadable_thread_is_shown_and_read_once_it_can_be(open_desk, spoil):
    desk = open_desk("ask")
    threads = desk.agent.pause_many([{}] * 3)
    bad = threads[1]

    def read(real, key, back_to):
        return spoil(real(key, back_to)) if key == bad else real(key, back_to)

    undo = stage(desk, "read", read)
    desk.sync()
    assert [statuses(desk, thread) for thread in threads] == [["open"], [], ["open"]]
    assert trouble().headline == f"cannot read thread {bad}"

    undo()
    Hint.objects.update(due_at=timezone.now())
    desk.sync(sweep=False)
    assert (statuses(desk, bad), trouble()) == (["open"], None)


@pytest.fixture
def proxy(deployment):
    with faults.Proxy(deployment.url) as running:
        yield running


def test_a_deployment_that_asks_for_a_rest_gets_one_from_the_whole_inbox(open_desk, proxy):
    desk = open_desk("ask", proxy.url)
    threads = desk.agent.pause_many([{}] * 3)
    desk.sync()
    for thread in threads[:2]:
        decide(desk, desk.item(thread), "yes")
    hints.read_soon(desk.inbox.pk, threads[2])
    requests = []
    proxy.choose = lambda exchange: requests.append(exchange) or faults.answer(429, retry_after=600)
    desk.visit()
    desk.sync()
    assert len(requests) == 1
    for row in (Sync.objects.get(), *Delivery.objects.all()):
        assert (row.due_at - timezone.now()).total_seconds() > 300


@pytest.mark.parametrize(
    ("size", "reason"),
    [({"length": jsontext.MAX_BYTES}, "larger than 8 MB"), ({"levels": 101}, "100 levels deep")],
    ids=["large", "deep"],
)
def test_a_question_past_the_limits_is_listed_and_can_be_dismissed(open_desk, size, reason):
    desk = open_desk("oversized")
    bad, good = desk.agent.pause_many([size, {}])
    desk.sync()
    item = desk.item(bad)
    assert (item.title, statuses(desk, good)) == ("Too large to show", ["open"])
    assert reason in item.content.payload

    end_thread(desk, item)
    desk.deliver()
    assert (statuses(desk, bad), desk.agent.state(bad)["next"]) == (["dismissed"], [])
    desk.agent.client.threads.delete(bad)  # Its size would slow the shared server.


def test_a_read_overtaken_by_a_delivery_is_not_stored(transactional_db, open_desk):
    desk = open_desk("two_nodes")
    thread = desk.pause(TWO)
    item = desk.item(thread)

    def overtaken(real, *args):
        undo()
        stale = real(*args)
        answer(desk, item, "yes")
        connection.close()
        return stale

    undo = stage(desk, "read", overtaken)
    hints.read_soon(desk.inbox.pk, thread)
    desk.sync(sweep=False)
    assert statuses(desk, thread) == ["delivered", "open"]


def test_a_question_asked_while_a_delivery_job_judges_is_not_missed(open_desk, monkeypatch):
    desk = open_desk("two_nodes")
    thread = desk.pause(TWO)
    decide(desk, desk.item(thread), "yes")
    desk.visit()
    desk.agent.wait(thread)
    gather = DeliveryJob._gather

    def overtaken(*args):
        evidence = gather(*args)
        desk.agent.answer(thread, "elsewhere")
        desk.agent.client.runs.wait(thread, desk.agent.id, input={"first": "Pay 7?"})
        desk.agent.wait(thread)
        desk.sync()
        return evidence

    monkeypatch.setattr(DeliveryJob, "_gather", overtaken)
    desk.visit()
    desk.sync()
    assert desk.item(thread).content.asked().payload == "Pay 7?"


def test_a_question_answered_during_its_first_read_is_not_taken_for_the_next(open_desk):
    desk = open_desk("two_in_one")
    thread = desk.agent.pause(TWO)
    just_before(desk, "newest_runs", lambda: desk.agent.answer(thread, "yes"))
    desk.sync()
    [item] = desk.items(thread, status=None)
    assert item.content.asked().payload == TWO["second"]
    assert item.seen_after_run == desk.agent.runs(thread)[0]["run_id"]


def test_a_pass_ends_quietly_when_its_inbox_is_removed_while_it_fails(open_desk, cast):
    def removed(real, **_):
        actions.remove(cast.admin.actor, desk.inbox)
        raise Unavailable("The deployment is unreachable.")

    desk = open_desk("ask")
    stage(desk, "threads", removed)
    desk.sync()
    assert not Sync.objects.exists()


def test_a_thread_that_cannot_be_stored_leaves_nothing_in_a_shared_commit(open_desk, monkeypatch):
    def welcome(item):
        if item.thread.key == bad:
            Inbox.objects.create(pk=desk.inbox.pk)  # An error of the database's own.

    desk = open_desk("ask")
    bad, *others = desk.agent.pause_many([{}] * 3)
    monkeypatch.setattr(reader, "GROUP_SECONDS", 3600)
    monkeypatch.setattr(mirror, "on_item_created", welcome)
    desk.sync()
    assert {item.thread.key for item in desk.inbox.items.all()} == set(others)
    assert [hint.thread_key for hint in Hint.objects.exclude(failure="")] == [bad]


@pytest.mark.parametrize(("large_from", "at_the_end"), [(0, 1), (reader.LARGE_BYTES, 8)])
def test_a_large_question_stops_reading_ahead(open_desk, monkeypatch, large_from, at_the_end):
    held = []

    class Pool(reader.ThreadPoolExecutor):
        def submit(self, *arguments):
            held.append(len(held) + 1 - len(stored))
            return super().submit(*arguments)

    desk, stored = open_desk("ask"), []
    desk.agent.pause_many([{}] * 10)
    monkeypatch.setattr(reader, "LARGE_BYTES", large_from)
    monkeypatch.setattr(reader, "GROUP_SECONDS", 0)
    monkeypatch.setattr(reader, "ThreadPoolExecutor", Pool)
    monkeypatch.setattr(mirror, "on_item_created", stored.append)
    desk.sync()
    assert (len(stored), held[-1]) == (10, at_the_end)
