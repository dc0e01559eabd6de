"""A thread that waits is an item, or is named on the queue with its cause."""

from datetime import timedelta

import pytest
from django.utils import timezone

from reviewqueue.core.access import OPERATOR
from reviewqueue.inboxes import actions
from reviewqueue.models import Channel, Inbox, Item, Notice, Sync, Thread
from reviewqueue.queue import health
from reviewqueue.sources.base import Cause
from reviewqueue.sync import blocked, job
from tests.cli.conftest import cli  # noqa: F401
from tests.graphs.hidden import redeploy_file
from tests.live.steps import answer, decide, fresh, statuses
from tests.rig.cast import add_inbox
from tests.threads.pages import Confirmation, checkpoint_of, rewinding, url, words

REVIEWED = {"context": {"needs_review": True}}


def named():
    """The threads that the queue names, by cause."""
    troubles = health.troubles(list(Inbox.objects.filter(removed_at=None))).values()
    return {each.cause: [t.key for t in each.first] for one in troubles for each in one.blocked}


def page(desk, path="/?inbox=all"):
    return words(desk.cast.reviewer.client().get(path))


def schedule(desk, thread, seconds=900):
    return desk.agent.client.runs.create(thread, desk.agent.id, input={}, after_seconds=seconds)


def write_state(desk, thread):
    desk.agent.client.threads.update_state(thread, {"first": "urgent"})


def redeploy(desk, thread):
    redeploy_file(desk.agent.records, thread).touch()


def at_factory_breakpoint(desk):
    return desk.pause(interrupt_before=["review"], **REVIEWED)


@pytest.mark.parametrize(
    ("graph", "options", "event", "cause"),
    [
        ("remote_parent", {}, None, Cause.REMOTE_GRAPH),
        ("factory", {"interrupt_before": ["review"], **REVIEWED}, None, Cause.FACTORY),
        ("renamed", {}, redeploy, Cause.MISSING_NODE),
        ("routed_by_command", {}, write_state, Cause.STATE_WRITE),
        ("ask", {}, schedule, Cause.SCHEDULED_RUN),
    ],
)
def test_a_first_sync_names_the_thread_with_its_cause(open_desk, graph, options, event, cause):
    desk = open_desk(graph)
    thread = desk.agent.pause(**options)
    if event:
        event(desk, thread)

    desk.sync()

    queue = desk.cast.reviewer.client().get("/?inbox=all")
    assert cause.sentence in words(queue)
    assert url(desk, "thread", thread) in queue.text
    assert "No questions are waiting" not in words(queue)
    own_page = page(desk, url(desk, "thread", thread))
    assert (cause.sentence in own_page, "Finished" in own_page) == (True, False)
    assert (desk.items(thread, None), desk.agent.received(thread)) == ([], [])


def test_one_notice_names_only_the_first_few_threads(open_desk, monkeypatch):
    monkeypatch.setattr(health, "MOST_NAMED", 1)
    desk = open_desk("factory")
    first, second = (at_factory_breakpoint(desk) for _ in range(2))

    said = page(desk)

    assert (said.count(Cause.FACTORY.sentence), first in said, second in said) == (1, True, False)
    assert "And 1 more." in said


@pytest.mark.parametrize("other", ["is paused", "cannot be synced"])
def test_another_trouble_of_the_inbox_does_not_hide_the_notice(open_desk, other):
    desk = open_desk("factory")
    at_factory_breakpoint(desk)
    if other == "is paused":
        actions.change(OPERATOR, desk.inbox, actions.Settings(paused=True))
    else:
        Sync.objects.update(failure="It is away.", failing_since=timezone.now())

    said = page(desk)

    assert (other in said, Cause.FACTORY.sentence in said) == (True, True)


def test_the_command_line_and_the_api_name_it_too(open_desk, cast, cli):  # noqa: F811
    desk = open_desk("factory")
    thread = at_factory_breakpoint(desk)

    shown = [cast.reviewer.api()("GET", f"/inboxes/{desk.inbox.slug}").json()["problem"]]
    shown += [cli.json("inbox", "list")[0]["sync"], cli.run("list") + cli.err]

    assert [f"{thread}: {Cause.FACTORY.sentence}" in text for text in shown] == [True] * 3


def test_the_notice_goes_when_the_thread_is_deleted(open_desk):
    desk = open_desk("factory")
    desk.agent.client.threads.delete(at_factory_breakpoint(desk))
    desk.sync()
    assert (named(), Sync.objects.get().blocked) == ({}, "")


def test_the_notice_goes_when_the_thread_has_finished(open_desk):
    desk = open_desk("ask")
    thread = desk.pause()
    run = schedule(desk, thread)
    desk.sync()
    desk.agent.client.runs.cancel(thread, run["run_id"])
    interrupt_id = desk.item(thread).interrupt_id
    desk.agent.client.runs.wait(thread, desk.agent.id, command={"resume": {interrupt_id: "yes"}})

    desk.sync(sweep=False)

    assert (named(), statuses(desk, thread)) == ({}, ["superseded"])


def test_the_notice_follows_its_thread_to_another_inbox(open_desk):
    desk = open_desk("factory")
    thread = at_factory_breakpoint(desk)
    wide = add_inbox("wide", desk.agent.url, "factory")

    actions.remove(OPERATOR, desk.inbox)

    assert [each.key for each in blocked.named(wide.pk)] == [thread]


def test_the_notice_goes_when_no_inbox_covers_the_thread(open_desk):
    desk = open_desk("factory")
    at_factory_breakpoint(desk)
    actions.change(OPERATOR, desk.inbox, actions.Settings(graph=desk.agent.id[:-4] + "0000"))
    desk.sync()
    assert named() == {}


def test_an_answer_to_a_renamed_node_is_not_sent_and_its_thread_is_named(open_desk):
    desk = open_desk("renamed")
    thread = desk.pause()
    redeploy(desk, thread)

    answer(desk, desk.item(thread), "yes")
    desk.sync(sweep=False)

    assert desk.item(thread, "superseded").note == Cause.MISSING_NODE.sentence
    assert (named(), len(desk.agent.runs(thread))) == ({Cause.MISSING_NODE: [thread]}, 1)


def test_questions_come_back_once_their_node_is_deployed_again(open_desk):
    desk = open_desk("renamed")
    threads = desk.agent.pause_many([{}] * 2)
    for thread in threads:
        redeploy(desk, thread)
    desk.sync()
    desk.sync()
    for thread in threads:
        redeploy_file(desk.agent.records, thread).unlink()

    desk.sync()
    assert named() == {}
    for thread in threads:
        answer(desk, desk.item(thread), "yes")

    assert [desk.agent.answers(thread) for thread in threads] == [["yes"], ["yes"]]


class TestAStateWrite:
    @pytest.fixture
    def desk(self, open_desk):
        return open_desk("routed_by_command")

    @pytest.mark.parametrize("decided", [False, True], ids=["open", "decided"])
    def test_flags_the_item_that_it_ended_and_tells_channels_once(self, desk, decided):
        Channel.objects.create(inbox=desk.inbox, name="Team", occasions="failed")
        thread = desk.pause()
        item = desk.item(thread)
        if decided:
            decide(desk, item, "yes")
        write_state(desk, thread)

        desk.deliver()
        desk.sync()
        write_state(desk, thread)
        desk.sync()

        assert (fresh(item).status, item.flagged) == ("superseded", True)
        assert item.note == Cause.STATE_WRITE.sentence
        assert list(Notice.objects.values_list("item", "occasion")) == [(item.pk, "failed")]
        assert desk.agent.received(thread) == []

    def test_is_named_until_its_item_is_closed(self, desk):
        write_state(desk, thread := desk.pause())
        desk.sync()
        assert named() == {Cause.STATE_WRITE: [thread]}

        Item.objects.update(flagged=False)
        desk.sync()

        assert (named(), Item.objects.get().flagged) == ({}, False)

    def test_that_ended_no_item_is_named_for_a_week(self, desk):
        write_state(desk, thread := desk.agent.pause())
        desk.sync()
        row = Thread.objects.get()
        assert named() == {Cause.STATE_WRITE: [thread]}
        assert row.blocked_until - row.blocked_since == timedelta(days=7)

        Thread.objects.update(blocked_until=timezone.now())
        desk.sync()

        assert named() == {}

    def test_is_mended_by_a_rewind(self, desk):
        thread = desk.pause()
        asked_at = checkpoint_of(desk, thread)
        write_state(desk, thread)
        desk.sync()

        Confirmation(desk.cast.admin, rewinding(desk, thread, asked_at)).send()
        desk.agent.wait(thread)
        desk.sync()
        answer(desk, desk.item(thread), "yes")

        assert (named(), desk.agent.answers(thread)) == ({}, ["yes"])


class TestAScheduledRun:
    @pytest.fixture
    def desk(self, open_desk):
        return open_desk("ask")

    def test_leaves_the_item_open_and_both_name_its_start(self, desk):
        thread = desk.pause()
        starts = schedule(desk, thread)["created_at"][:19].replace("T", " ")

        desk.sync(sweep=False)

        said = page(desk, f"/items/{desk.item(thread).pk}/")
        assert f"Its run starts at {starts}" in said
        assert f"waits behind a scheduled run, which starts at {starts}" in said

    def test_holds_an_answer_until_it_is_cancelled(self, desk):
        thread = desk.pause()
        run = schedule(desk, thread)
        decide(desk, desk.item(thread), "yes")
        desk.visit()
        assert [each["status"] for each in desk.agent.runs(thread)] == ["pending", "success"]

        desk.agent.client.runs.cancel(thread, run["run_id"])
        desk.deliver()
        desk.sync(sweep=False)

        assert (desk.agent.answers(thread), statuses(desk, thread)) == (["yes"], ["delivered"])
        assert named() == {}

    def test_that_has_run_leaves_a_held_answer_unsent(self, desk):
        thread = desk.pause()
        schedule(desk, thread, seconds=1)
        decide(desk, desk.item(thread), "yes")

        desk.deliver()
        desk.agent.wait(thread)
        desk.sync()

        assert (desk.agent.answers(thread), statuses(desk, thread)) == ([], ["superseded", "open"])

    def test_is_found_behind_newer_threads(self, desk, monkeypatch):
        monkeypatch.setattr(job, "POLL_PAGE", 2)
        schedule(desk, thread := desk.agent.pause())
        desk.agent.pause_many([{}] * 2)
        desk.sync()
        assert named() == {Cause.SCHEDULED_RUN: [thread]}


class TestAFactory:
    def test_has_its_questions_answered_in_turn(self, open_desk):
        desk = open_desk("factory")
        thread = desk.pause({"first": "Publish?", "second": "Announce?"}, **REVIEWED)

        for value in ("yes", "no"):
            answer(desk, desk.item(thread), value)

        received = [(each["asked"], each["answer"]) for each in desk.agent.received(thread)]
        assert received == [("Publish?", "yes"), ("Announce?", "no")]
        assert (statuses(desk, thread), named()) == (["delivered"] * 2, {})

    def test_is_paused_on_its_own_page(self, open_desk):
        desk = open_desk("factory")
        thread = desk.pause({"first": "Publish?"}, **REVIEWED)
        said = page(desk, url(desk, "thread", thread))
        assert ("Paused Waiting: Publish?" in said, "Finished" in said) == (True, False)
