"""An answer that never took effect comes back as a draft."""

import os

from playwright.sync_api import expect

from reviewqueue.decisions.drafts import draft_for
from reviewqueue.delivery import recovery
from reviewqueue.models import Decision
from reviewqueue.questions.model import Answer
from tests.live.steps import answer, ask_again, decide, fresh
from tests.live.test_astray import NO_ZONE, give
from tests.privacy.planted import leaks, mask
from tests.rig.desk import eventually
from tests.rig.site import press

GO = {"messages": [{"role": "user", "content": "Go."}]}


def reworded_beside(desk, value, withdrawn=False):
    """The second line's answer is held while our resume of the first asks the second anew."""
    thread = desk.pause({"payloads": ["Line 1?", "Line 2?"]})
    first, second = desk.items(thread)
    decide(desk, first, "one")
    desk.visit()
    held = decide(desk, second, value)
    if withdrawn:
        recovery.withdraw(desk.cast.reviewer.actor, second.pk, held.pk)
    desk.deliver()
    desk.sync()
    assert (fresh(held).outcome, desk.agent.answers(thread)) == ("not_sent", ["one"])
    return thread, desk.item(thread)


def send(desk, page, label):
    made = Decision.objects.count()
    page.wait_for_timeout(500)
    if folder := os.environ.get("REVIEW_INBOX_TEST_SCREENSHOTS"):
        page.screenshot(path=f"{folder}/draft-{desk.inbox.slug}.png")
    press(page, label)
    eventually(lambda: Decision.objects.count() > made, "the decision")
    desk.deliver()


def test_a_siblings_answer_is_carried_to_the_reworded_question(open_desk, cast, visit):
    desk = open_desk("timed_siblings", undo_seconds=0)
    mask(desk.inbox)
    thread, item = reworded_beside(desk, "Ask zanzibar@quokka.example")

    page = visit(cast.colleague, f"/items/{item.pk}/")

    expect(page.locator("#draft")).to_contain_text("changed before the answer from reviewer-1")
    expect(page.locator("#draft .edit-diff")).to_contain_text("asked_at")
    expect(page.get_by_label("Answer (Text)", exact=True)).to_have_value("Ask ⟦email·1⟧")
    expect(page.locator("#exact")).to_contain_text("Ask ⟦email⟧")
    assert not leaks(page.content())
    send(desk, page, "Send")
    assert desk.agent.answers(thread) == ["one", "Ask zanzibar@quokka.example"]


def test_an_answer_that_was_taken_back_is_no_draft(open_desk):
    _, item = reworded_beside(open_desk("timed_siblings"), "two", withdrawn=True)

    assert draft_for(item) is None


def test_the_next_question_of_a_node_gets_no_draft(open_desk):
    desk = open_desk("ask_twice")
    answer(desk, desk.item(thread := desk.pause()), "yes")

    assert draft_for(desk.item(thread)) is None


def test_a_refused_answer_is_there_to_correct(open_desk, cast, visit):
    desk = open_desk("typed_answer", undo_seconds=0)
    item = desk.item(thread := desk.pause())
    give(desk, item, NO_ZONE)
    desk.deliver()

    page = visit(cast.reviewer, f"/items/{item.pk}/")

    expect(page.locator("#item")).to_contain_text("should have timezone info")
    expect(page.get_by_label("At", exact=True)).to_have_value(NO_ZONE["at"])
    page.get_by_label("At", exact=True).fill("2030-01-31T09:30:00Z")
    page.reload()
    expect(page.get_by_label("At", exact=True)).to_have_value("2030-01-31T09:30:00Z")
    send(desk, page, "Send")
    assert desk.agent.answers(thread) == ["2030-01-31T09:30:00+00:00"]


def edited_and_asked_again(desk):
    item = desk.item(thread := desk.pause(GO))
    desk.decide(item, {"choice": "edit", "args": {"amount": 60}})
    desk.deliver()
    ask_again(desk, desk.item(thread, "failed"), by=desk.cast.admin)
    desk.deliver()
    return thread, desk.item(thread)


def test_a_question_that_is_asked_again_offers_the_earlier_edit(open_desk, cast, visit):
    desk = open_desk("subagent_fails", undo_seconds=0)
    thread, item = edited_and_asked_again(desk)

    page = visit(cast.reviewer, f"/items/{item.pk}/")

    expect(page.get_by_label("amount", exact=True)).to_have_value("60")
    expect(page.locator(".context")).to_contain_text("Approve edited")
    press(page, "Cancel")
    expect(page.locator("#draft")).to_contain_text("That answer was “Approve edited”")
    expect(page.locator("#p0-values")).to_contain_text("80")
    page.reload()
    send(desk, page, "Approve edited")
    assert [each for each in desk.agent.answers(thread) if each] == [{"amount": 60}] * 2


def test_a_form_that_was_filled_in_from_another_draft_is_refused(open_desk, cast):
    _, item = edited_and_asked_again(open_desk("subagent_fails"))
    form = {"version": item.version, "p0-drawn": "1", "send": "1"}
    assert draft_for(item).answers == [Answer("edit", {"amount": 60})]

    response = cast.reviewer.client().post(f"/items/{item.pk}/answer/", form | {"p0-draft": "0"})

    assert (response.status_code, item.decisions.exists()) == (409, False)


def test_a_number_that_javascript_would_round_is_warned_of_as_it_is_typed(cast, make_item, visit):
    page = visit(cast.reviewer, f"/items/{make_item().pk}/")
    press(page, "Edit")

    page.get_by_label("amount", exact=True).fill("9007199254740993")
    expect(page.locator("#p0-warning")).to_contain_text("gets a rounded number")
    page.get_by_label("amount", exact=True).fill("6")
    expect(page.locator("#p0-warning")).to_be_hidden()
