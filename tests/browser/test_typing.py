"""What a reviewer typed is never lost or misread."""

import pytest
from playwright.sync_api import expect

from reviewqueue.decisions.decide import decide
from reviewqueue.models import Decision
from reviewqueue.questions.model import Answer
from tests.browser.inspection import faults_of
from tests.rig.cast import human_interrupt
from tests.rig.desk import eventually
from tests.rig.policies import add_policy
from tests.rig.site import key, open_row, press, settled

TWO_CALLS = {
    "action_requests": [{"name": name, "args": {"amount": 100}} for name in ("pay", "refund")],
    "review_configs": [
        {"action_name": name, "allowed_decisions": ["approve", "edit", "reject"]}
        for name in ("pay", "refund")
    ],
}


def choose(page, part, label):
    settled(page)
    page.locator(".part").nth(part).get_by_role("radio", name=label).check()
    settled(page)


def amount(page):
    return page.get_by_label("amount", exact=True)


def test_an_edit_outlasts_other_choices_and_is_what_the_graph_gets(open_desk, cast, visit):
    desk = open_desk("ask", undo_seconds=0)
    thread = desk.pause({"payload": TWO_CALLS})
    page = visit(cast.reviewer, f"/items/{desk.item(thread).pk}/")
    choose(page, 1, "Approve")
    choose(page, 0, "Edit")
    amount(page).fill("250")
    choose(page, 0, "Reject")
    page.get_by_label("Reason").fill("Too much")

    choose(page, 0, "Approve")
    press(page, "Send answers")
    expect(page.locator(".error").first).to_contain_text("“Approve” would leave out what you")
    assert not faults_of(page, "set-aside")
    page.reload()
    expect(page.locator(".set-aside")).to_contain_text("“Edit” and “Reject”")
    choose(page, 0, "Reject")
    expect(page.get_by_label("Reason")).to_have_value("Too much")
    choose(page, 0, "Edit")
    expect(amount(page)).to_have_value("250")
    assert not Decision.objects.exists()

    press(page, "Discard it")
    expect(page.locator(".set-aside")).to_have_count(0)
    press(page, "Send answers")
    eventually(Decision.objects.exists, "the decision")
    desk.deliver()
    edit = {"type": "edit", "edited_action": {"name": "pay", "args": {"amount": 250}}}
    assert desk.agent.answers(thread) == [{"decisions": [edit, {"type": "approve"}]}]


def test_an_unsent_comment_outlasts_a_reload_and_a_sent_one_does_not(cast, make_item, visit):
    page = visit(cast.reviewer, f"/items/{make_item().pk}/")
    comment = page.get_by_role("textbox", name="Comment")
    comment.fill("Is this the right depot?")

    page.reload()
    expect(comment).to_have_value("Is this the right depot?")
    press(page, "Comment")
    expect(page.locator("#comments")).to_contain_text("right depot")
    page.reload()
    settled(page)
    expect(comment).to_have_value("")


@pytest.mark.parametrize("how", ["send", "see it now", "reload"])
def test_what_a_colleagues_decision_overtook_is_shown(cast, make_item, visit, how):
    item = make_item(human_interrupt(args={"amount": 5, "to": "Depot", "urgent": False}))
    page = visit(cast.reviewer, f"/items/{item.pk}/")
    press(page, "Edit")
    amount(page).fill("7")
    page.get_by_role("radio", name="Yes").check()
    decide(cast.colleague.actor, item.pk, [Answer("accept")], None)

    if how == "send":
        press(page, "Send edited")
    elif how == "reload":
        page.reload()
    else:
        page.locator("#see-it-now").click()

    expect(page.locator("#not-taken dl > *")).to_have_text(["amount", "7", "urgent", "Yes"])
    assert not faults_of(page, "not-taken")


def test_a_draft_that_ones_own_approval_overtook_is_shown(cast, inbox, make_item, visit):
    add_policy(inbox, approvals=2)
    item = make_item()
    page = visit(cast.reviewer, f"/items/{item.pk}/")
    press(page, "Edit")
    amount(page).fill("7")
    decide(cast.reviewer.actor, item.pk, [Answer("accept")], None)

    page.reload()

    expect(page.locator("#not-taken dl > *")).to_have_text(["amount", "7"])


def test_an_overtaken_reply_stays_in_sight_while_it_is_written_again(cast, inbox, make_item, visit):
    add_policy(inbox, approvals=2)
    item = make_item()
    page = visit(cast.reviewer, f"/items/{item.pk}/")
    press(page, "Respond")
    page.get_by_label("Your reply").fill("Ask the depot")
    decide(cast.colleague.actor, item.pk, [Answer("edit", args={"amount": 9})], None)
    page.locator("#see-it-now").click()
    expect(page.locator("#not-taken")).to_be_visible()

    press(page, "Respond")

    expect(page.get_by_label("Your reply")).to_be_focused()
    expect(page.locator("#not-taken").get_by_text("Ask the depot")).to_be_visible()


def test_what_is_typed_while_a_comment_is_on_its_way_stays(cast, make_item, visit):
    page = visit(cast.reviewer, f"/items/{make_item().pk}/")
    comment, held = page.get_by_role("textbox", name="Comment"), []
    page.route("**/handle/**", lambda route: held.append(route))
    comment.fill("Which depot?\nLeeds?")

    with page.expect_request("**/handle/**"):
        press(page, "Comment")
    comment.fill("Which depot?\nLeeds? And when?")
    held[0].continue_()

    expect(page.locator("#comments")).to_contain_text("Which depot?")
    expect(comment).to_have_value("And when?")


def test_an_answer_that_was_sent_is_not_shown_as_overtaken(cast, make_item, visit):
    item = make_item()
    page = visit(cast.reviewer, f"/items/{item.pk}/")
    press(page, "Respond")
    page.get_by_label("Your reply").fill("Later")
    press(page, "Send response")
    expect(page.locator(".no-item")).to_be_visible()

    page.goto(f"/items/{item.pk}/", wait_until="load")
    page.wait_for_timeout(200)

    settled(page)
    expect(page.locator("#not-taken")).to_have_count(0)


def test_typing_after_add_or_remove_never_lands_in_another_field(cast, make_item, visit):
    item = make_item(human_interrupt(args={"to": "depot@example.com", "cc": []}))
    page = visit(cast.reviewer, f"/items/{item.pk}/")
    press(page, "Edit")

    press(page, "Add to cc")
    expect(page.get_by_role("textbox", name="cc 1")).to_be_focused()
    page.keyboard.type("yard@example.com")
    expect(page.get_by_label("to", exact=True)).to_have_value("depot@example.com")
    press(page, "None")
    expect(page.get_by_role("button", name="None", exact=True).last).to_be_focused()
    press(page, "Remove cc 1")
    expect(page.get_by_role("button", name="Add to cc")).to_be_focused()


def test_the_marked_row_stays_with_the_open_item_while_offline(
    cast, make_item, visit, browser_problems
):
    for name in ("first", "second"):
        make_item(human_interrupt(name))
    page = visit(cast.reviewer)
    open_row(page, "first")
    page.route("**/items/**", lambda route: route.abort())

    key(page, "j")

    expect(page.locator("#alerts")).to_contain_text("did not reply")
    expect(page.locator(".row[aria-current]")).to_contain_text("first")
    page.unroute("**/items/**")
    key(page, "j")
    expect(page.locator("#item-title")).to_have_text("second: amount 5")
    assert any("sendError" in each for each in browser_problems)
    browser_problems.clear()


def test_bad_news_is_in_sight_above_an_item_on_a_phone(cast, make_item, visit):
    decided, other = make_item(human_interrupt("first")), make_item(human_interrupt("second"))
    decide(cast.reviewer.actor, decided.pk, [Answer("accept")], None)
    decided.decisions.update(outcome="not_sent", unread_outcome=True)

    page = visit(cast.reviewer, f"/items/{other.pk}/", viewport={"width": 390, "height": 844})

    expect(page.get_by_text("was not sent")).to_be_in_viewport(ratio=1)
    expect(page.get_by_role("button", name="Accept")).to_be_in_viewport(ratio=1)
    expect(page.locator(".rows")).to_be_hidden()
    assert not faults_of(page, "bad-news-phone")
