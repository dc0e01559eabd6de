"""Which inbox a thread belongs to, as inboxes come, change and go."""

import pytest

from reviewqueue.core.access import OPERATOR
from reviewqueue.inboxes import actions, handover
from reviewqueue.inboxes.actions import Settings
from reviewqueue.models import Sync
from reviewqueue.sync import hints
from tests.live.steps import TWO, answer, decide, fresh, stage, statuses
from tests.rig.cast import add_inbox
from tests.rig.desk import Desk


def cover(desk, slug, target):
    """Another inbox on the desk's deployment. It is shown no other test's threads."""
    inbox = add_inbox(slug, desk.agent.url, target)
    wider = Desk(desk.agent, inbox, desk.cast, desk.connections)

    def only_ours(real, **query):
        return desk.connections.to(desk.inbox).threads(**query)

    stage(wider, "threads", only_ours)
    return wider


def change(desk, **settings):
    desk.inbox = actions.change(OPERATOR, desk.inbox, Settings(**settings))


def sync_all(desk):
    Sync.objects.update(due_at=desk.inbox.created_at, sweep_due_at=desk.inbox.created_at)
    desk.sync()


def test_the_most_specific_inbox_owns_a_thread_and_hands_it_on_when_removed(open_desk):
    desk = open_desk("ask")
    graph, everything = cover(desk, "graph", "ask"), cover(desk, "everything", "")
    thread = desk.agent.pause()
    sync_all(desk)
    item = desk.item(thread)
    assert item.inbox == desk.inbox

    actions.remove(OPERATOR, desk.inbox)
    sync_all(desk)
    assert fresh(item).inbox == graph.inbox
    decide(desk, item, "yes")
    actions.remove(OPERATOR, graph.inbox)
    desk.deliver()
    assert fresh(item).inbox == everything.inbox
    assert (statuses(desk, thread), desk.agent.answers(thread)) == (["delivered"], ["yes"])


def test_a_more_specific_inbox_takes_open_items_and_leaves_history(open_desk):
    desk = open_desk("two_nodes")
    wider = cover(desk, "graph", "two_nodes")
    actions.remove(OPERATOR, desk.inbox)
    thread = wider.pause(TWO)
    answer(wider, wider.item(thread), "one")

    narrow = add_inbox("narrow", desk.agent.url, desk.agent.id)
    sync_all(wider)
    assert [item.inbox for item in desk.items(thread, None)] == [wider.inbox, narrow]


def test_a_paused_inbox_keeps_its_threads_and_neither_fetches_nor_sends(open_desk):
    desk = open_desk("ask")
    cover(desk, "everything", "")
    early = desk.pause()
    decide(desk, desk.item(early), "yes")
    change(desk, paused=True)
    late = desk.agent.pause()
    sync_all(desk)
    desk.visit()
    assert (len(desk.agent.runs(early)), statuses(desk, late)) == (1, [])

    change(desk, paused=False)
    sync_all(desk)
    desk.deliver()
    assert (desk.agent.answers(early), desk.item(late).inbox) == (["yes"], desk.inbox)


def test_an_uncovered_thread_gets_no_answer_and_returns_once_it_is_covered(open_desk):
    desk = open_desk("ask")
    thread = desk.pause()
    decision = decide(desk, desk.item(thread), "yes")

    change(desk, graph=desk.agent.client.assistants.create("ask")["assistant_id"])
    hints.read_soon(desk.inbox.pk, thread)  # Its runs still call this inbox's webhook.
    desk.sync()
    desk.deliver()
    assert fresh(decision).outcome == "not_sent"
    assert [item.note for item in desk.items(thread, None)] == [handover.NOT_COVERED]

    change(desk, graph=desk.agent.id)
    desk.sync()
    assert (statuses(desk, thread), desk.agent.answers(thread)) == (["superseded", "open"], [])


@pytest.mark.parametrize("covered", [True, False], ids=["covered", "uncovered"])
def test_a_thread_taken_over_by_another_assistant_leaves_the_inbox(open_desk, covered):
    desk, other = open_desk("two_nodes"), open_desk("two_nodes")
    if not covered:
        actions.remove(OPERATOR, other.inbox)
    thread = desk.pause(TWO)
    resume = {desk.item(thread).interrupt_id: "yes"}
    desk.agent.client.runs.create(thread, other.agent.id, command={"resume": resume})
    desk.agent.wait(thread)
    desk.sync()
    assert [item.inbox for item in desk.items(thread)] == [other.inbox] * covered
    assert statuses(desk, thread)[0] == "superseded"


def test_a_waiting_answer_follows_its_deployment_to_a_new_address(open_desk):
    desk = open_desk("ask")
    thread = desk.pause()
    decide(desk, desk.item(thread), "yes")
    change(desk, url=f"{desk.agent.url}/elsewhere")
    change(desk, url=desk.agent.url)
    desk.sync()
    desk.deliver()
    assert (statuses(desk, thread), desk.agent.answers(thread)) == (["delivered"], ["yes"])
