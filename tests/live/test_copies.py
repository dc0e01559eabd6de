"""A thread that was copied while it waited asks the same question twice."""

import pytest

from reviewqueue.decisions import bulk, timers
from reviewqueue.models import Inbox, Item, Thread
from reviewqueue.threads.copies import original_of
from tests.rig.policies import add_policy
from tests.threads.pages import url, words


@pytest.fixture
def desk(open_desk):
    return open_desk("ask")


@pytest.fixture
def items(desk):
    """The original's and the copy's."""
    original = desk.pause({"payload": "Ship it? (yes/no)"})
    copy = desk.agent.client.threads.copy(original)["thread_id"]
    desk.sync()
    return desk.item(original), desk.item(copy)


def test_a_copy_says_that_it_is_one_and_links_the_original(desk, items):
    original, copy = items
    reply = desk.cast.reviewer.client().get(f"/items/{copy.pk}/")
    assert "This thread is a copy of another" in words(reply)
    assert f'The original: <a href="/items/{original.pk}/">' in reply.text
    assert "Already answered" not in words(reply)
    assert 'data-key="a"' not in reply.text


def test_a_person_can_answer_a_copy_by_itself(desk, items):
    desk.decide(items[1], {"choice": "yes"})
    desk.deliver()
    assert [desk.agent.answers(each.thread.key) for each in items] == [[], ["yes"]]


def test_a_policy_approves_only_the_original(desk, items):
    add_policy(desk.inbox, automatic={"verdict": "approve"})
    timers.fire_due()
    desk.deliver()
    assert [desk.agent.answers(each.thread.key) for each in items] == [["yes"], []]


def test_a_bulk_approval_leaves_the_copy_out(desk, items):
    entries = bulk.plan(desk.cast.reviewer.actor, [each.pk for each in items], approve=True)
    assert ["is a copy" in each.obstacle for each in entries] == [False, True]


def test_a_copy_is_paused_on_its_own_page(desk, items):
    reply = desk.cast.reviewer.client().get(url(desk, "thread", items[1].thread.key))
    assert "Paused at ask Waiting: Ship it?" in words(reply)


@pytest.mark.parametrize("server_names_it", [False, True])
def test_the_original_is_linked_only_for_those_who_may_see_it(desk, items, cast, server_names_it):
    original, copy = items
    elsewhere = Inbox.objects.create(slug="other", deployment=desk.inbox.deployment)
    Thread.objects.filter(pk=original.thread_id).update(inbox=elsewhere)
    Item.objects.filter(pk=original.pk).update(inbox=elsewhere)
    copy.thread.original_key = original.thread.key if server_names_it else ""

    assert original_of(cast.admin.actor, copy).item == original
    assert original_of(cast.reviewer.actor, copy) is None


def test_an_original_that_the_server_names_is_linked_though_it_never_was_an_item(desk, monkeypatch):
    original = desk.agent.pause()
    copy = desk.agent.client.threads.copy(original)["thread_id"]
    desk.agent.answer(original, "yes")
    source = desk.connections.to(desk.inbox)
    state = source.state_reply(copy)
    state["metadata"]["thread_id"] = original  # The development server rewrites it.
    real = source.state_reply
    monkeypatch.setattr(source, "state_reply", lambda key: state if key == copy else real(key))

    desk.sync()

    reply = desk.cast.reviewer.client().get(f"/items/{desk.item(copy).pk}/")
    assert f'<a href="{url(desk, "thread", original)}">Open the original thread' in reply.text
