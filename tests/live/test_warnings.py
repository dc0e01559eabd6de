"""What a person is told before they answer, end or rewind, and what the graph then does."""

import re

import pytest

from reviewqueue.core.access import OPERATOR
from reviewqueue.decisions import timers
from reviewqueue.inboxes import actions
from reviewqueue.models import Decision, ItemContent, Thread
from reviewqueue.sources.langgraph import warnings
from tests.live.steps import end_thread, fresh
from tests.rig.cast import human_interrupt
from tests.rig.policies import add_policy
from tests.threads.pages import Confirmation, checkpoint_of, rewinding, words

GO = {"messages": [{"role": "user", "content": "Go."}]}


def page(desk, path):
    return words(desk.cast.reviewer.client().get(path))


def as_stored_without_warnings():
    ItemContent.objects.update(warnings="[]")
    Thread.objects.update(stamp="")


def bulk_approval(desk, item):
    """The confirmation, and the value of its tick."""
    reply = desk.cast.reviewer.client().get(f"/bulk/?verdict=approve&item={item.pk}")
    return reply, re.search(r'name="item" value="(.*?)"', reply.text)[1]


@pytest.mark.parametrize(
    ("graph", "options", "warning"),
    [
        ("shared_tool_node", {}, warnings.SHARED_TASK),
        ("altered_argument", {"input": GO}, "The server may have altered this text"),
        ("breakpoint_beside", {}, warnings.passes_breakpoint(["pay"])),
        ("breakpoint_sends", {}, warnings.SENDS),
        ("factory", {"context": {"needs_review": True}}, warnings.FROM_THREAD),
        ("ask", {"input": {"payload": human_interrupt(args={"id": 2**53 + 1})}}, "16 digits"),
    ],
    ids=lambda value: value if isinstance(value, str) and " " not in value else "",
)
def test_an_item_shows_its_warning_before_anything_has_run(open_desk, graph, options, warning):
    desk = open_desk(graph)
    thread = desk.pause(**options)
    said = page(desk, f"/items/{desk.item(thread).pk}/")
    assert warning in said.partition("Before you decide")[2]
    assert desk.agent.received(thread) == []


def test_an_ordinary_item_has_no_warning(open_desk):
    desk = open_desk("strict_chat")
    assert "Before you decide" not in page(desk, f"/items/{desk.item(desk.pause(GO)).pk}/")


def test_an_item_stored_without_its_warning_gets_it_at_the_next_read(open_desk):
    desk = open_desk("breakpoint_sends")
    item = desk.item(desk.pause())
    as_stored_without_warnings()
    desk.sync()
    assert warnings.SENDS in page(desk, f"/items/{item.pk}/")


def test_a_warning_outlasts_a_change_of_the_form(open_desk, django_capture_on_commit_callbacks):
    desk = open_desk("ask")
    item = desk.item(desk.pause({"payload": human_interrupt(args={"to": "\ufffd", "sum": 5})}))
    version = item.version

    with django_capture_on_commit_callbacks(execute=True):
        actions.change(OPERATOR, desk.inbox, actions.Settings(send_strings=True))

    assert fresh(item).version != version
    assert "may have altered" in page(desk, f"/items/{item.pk}/")


@pytest.mark.parametrize("verdict", ["approve", "refuse"])
def test_no_policy_passes_a_breakpoint_that_nobody_saw(open_desk, verdict):
    desk = open_desk("breakpoint_beside")
    add_policy(desk.inbox, automatic={"verdict": verdict})
    thread = desk.pause()

    timers.fire_due()
    desk.deliver()

    assert desk.item(thread).recognised
    assert desk.agent.received(thread) == []


def test_a_policy_still_answers_where_an_argument_is_null(open_desk):
    desk = open_desk("ask")
    add_policy(desk.inbox, automatic={"verdict": "approve"})
    thread = desk.pause({"payload": human_interrupt(args={"cc": None})})

    timers.fire_due()
    desk.deliver()

    assert desk.agent.answers(thread)[0][0]["type"] == "accept"


def test_a_bulk_approval_shows_the_warning_and_needs_a_tick(open_desk):
    desk = open_desk("altered_argument")
    thread = desk.pause(GO)
    confirmation, tick = bulk_approval(desk, desk.item(thread))
    assert "may have altered this text" in words(confirmation)
    assert f'value="{tick}" checked' not in confirmation.text

    desk.cast.reviewer.client().post("/bulk/", {"verdict": "approve", "item": tick})
    desk.deliver()

    assert len(desk.agent.received(thread)) == 1


def test_a_bulk_approval_is_refused_if_a_warning_came_after_its_confirmation(open_desk):
    desk = open_desk("altered_argument")
    item = desk.item(desk.pause(GO))
    as_stored_without_warnings()
    _, tick = bulk_approval(desk, item)
    desk.sync()

    reply = desk.cast.reviewer.client().post("/bulk/", {"verdict": "approve", "item": tick})

    assert (reply.status_code, Decision.objects.count()) == (303, 0)


@pytest.mark.parametrize(("choice", "status"), [("end", "error"), ("reject", "idle")])
def test_end_thread_warns_truly_that_only_reject_keeps_the_conversation(open_desk, choice, status):
    desk = open_desk("strict_chat")
    thread = desk.pause(GO)
    item = desk.item(thread)
    said = page(desk, f"/items/{item.pk}/end/")
    assert "The conversation cannot go on after this. The call to refund" in said
    assert "choose Reject on this question" in said

    end_thread(desk, item) if choice == "end" else desk.decide(item, {"choice": "reject"})
    desk.deliver()
    desk.agent.client.runs.create(thread, desk.agent.id, input=GO)

    assert (desk.agent.wait(thread)["status"], desk.agent.received(thread)) == (status, [])


def test_end_thread_points_to_the_sibling_whose_call_it_leaves_open(open_desk):
    desk = open_desk("chat_beside_question")
    by_node = {each.content.node == "notice": each for each in desk.items(desk.pause(GO))}
    said = page(desk, f"/items/{by_node[True].pk}/end/")
    assert "The conversation cannot go on after this. The call to refund" in said
    assert f"choose Reject on {by_node[False].headline}" in said


def test_end_thread_does_not_warn_where_no_call_is_open(open_desk):
    desk = open_desk("ask")
    said = page(desk, f"/items/{desk.item(desk.pause()).pk}/end/")
    assert ("End this thread?" in said, "cannot go on" in said) == (True, False)


@pytest.mark.parametrize(("graph", "again"), [("booked_first", 1), ("ask", 0)])
def test_a_rewind_names_exactly_what_then_runs_at_once(open_desk, graph, again):
    desk = open_desk(graph)
    thread = desk.pause()
    asked_at = checkpoint_of(desk, thread)
    desk.agent.answer(thread, "yes")
    before = len(desk.agent.received(thread))

    confirmation = Confirmation(desk.cast.admin, rewinding(desk, thread, asked_at))
    confirmation.send()
    desk.agent.wait(thread)

    said = words(confirmation.page)
    assert said.count("before anyone is asked: depot \u203a book") == said.count("at once") == again
    assert [each["node"] for each in desk.agent.received(thread)[before:]] == ["book"] * again
