import re

import pytest
from playwright.sync_api import expect

from reviewqueue.core.access import OPERATOR
from reviewqueue.inboxes import actions
from reviewqueue.models import Decision, Delivery, Presence
from tests.rig.cast import human_interrupt
from tests.rig.desk import eventually
from tests.rig.site import key, open_row, press, settled


def shows(page, title):
    expect(page.locator("#item-title")).to_have_text(re.compile(f"^{re.escape(title)}(: |$)"))


@pytest.fixture
def three(make_item):
    return [make_item(human_interrupt(name)) for name in ("first", "second", "third")]


def test_one_key_decides_and_opens_the_next(open_desk, cast, visit):
    desk = open_desk("ask", undo_seconds=0)
    payloads = [human_interrupt(name) for name in ("one", "two", "three", "four")]
    payloads.append("Pick a layout:\n- **brief**: short\n- **full**: long")
    threads = [desk.pause({"payload": payload}) for payload in payloads]
    page = visit(cast.reviewer)

    key(page, "j")
    shows(page, "one")
    key(page, "a")
    shows(page, "two")
    expect(page).to_have_url(re.compile(f"/items/{desk.item(threads[1]).pk}/"))
    key(page, "e")
    expect(page.get_by_label("amount", exact=True)).to_be_focused()
    page.keyboard.type("0")
    key(page, "Control+Enter")
    shows(page, "three")
    # Typed at once, before the box is there: neither a nor i may decide anything.
    key(page, "r")
    page.keyboard.type("again in a while")
    expect(page.get_by_label("Your reply")).to_have_value("again in a while")
    key(page, "Meta+Enter")
    shows(page, "four")
    key(page, "i")
    shows(page, "Pick a layout:")
    key(page, "2")
    expect(page.locator(".no-item")).to_be_visible()
    desk.deliver()

    assert [desk.agent.answers(thread) for thread in threads] == [
        [[{"type": "accept", "args": {"action": "one", "args": {"amount": 5}}}]],
        [[{"type": "edit", "args": {"action": "two", "args": {"amount": 50}}}]],
        [[{"type": "response", "args": "again in a while"}]],
        [[{"type": "ignore", "args": None}]],
        ["full"],
    ]


def test_a_held_key_decides_only_the_item_that_was_seen(three, cast, visit):
    page = visit(cast.reviewer, f"/items/{three[0].pk}/")
    expect(page.get_by_role("button", name="Accept")).to_be_enabled()

    page.keyboard.down("a")
    shows(page, "second")
    expect(page.get_by_role("button", name="Accept")).to_be_enabled()
    for _ in range(20):
        page.keyboard.down("a")  # Playwright marks these as repeats.
        page.wait_for_timeout(40)
    page.keyboard.up("a")
    key(page, "j")

    shows(page, "third")
    assert [decision.item for decision in Decision.objects.all()] == [three[0]]


@pytest.mark.parametrize(
    "second_half",
    [
        "document.body.dispatchEvent(new KeyboardEvent('keydown', {key: 'a', bubbles: true}))",
        "document.querySelector('[data-key=a]').click()",
    ],
    ids=["key", "click"],
)
def test_a_doubled_press_that_lands_on_the_next_item_does_nothing(second_half, three, cast, visit):
    page = visit(cast.reviewer, f"/items/{three[0].pk}/")
    again = f"() => {{ {second_half}; window.doubled = true }}"
    page.evaluate(f"document.addEventListener('item:drawn', {again}, {{once: true}})")

    key(page, "a")
    eventually(lambda: page.evaluate("window.doubled"))
    key(page, "k")

    shows(page, "second")
    assert Decision.objects.count() == 1


def test_moving_back_and_reloading(three, cast, visit):
    page = visit(cast.reviewer, f"/items/{three[0].pk}/?inbox=payments")
    for name, title in (("j", "second"), ("j", "third"), ("k", "second")):
        key(page, name)
        shows(page, title)
    page.reload()
    shows(page, "second")
    page.go_back()
    shows(page, "third")

    key(page, "a")
    shows(page, "first")  # Round the end.
    page.go_back()
    expect(page.locator(".decision")).to_contain_text("Accept")
    expect(page.get_by_role("button", name="Accept")).to_have_count(0)


def test_undo_brings_the_item_back_with_what_was_written(open_desk, cast, visit):
    desk = open_desk("ask", undo_seconds=60)
    thread = desk.pause({"payload": human_interrupt("refund")})
    page = visit(cast.reviewer, f"/items/{desk.item(thread).pk}/")
    key(page, "r")
    page.get_by_label("Your reply").fill("Half of it")
    key(page, "Control+Enter")
    expect(page.get_by_role("button", name="Undo")).to_be_visible()
    desk.visit()

    key(page, "u")

    expect(page.get_by_label("Your reply")).to_have_value("Half of it")
    desk.deliver()
    assert (Delivery.objects.get().state, len(desk.agent.runs(thread))) == ("not_sent", 1)


def test_a_draft_survives_a_reload_until_it_is_cancelled(three, cast, visit):
    page = visit(cast.reviewer, f"/items/{three[0].pk}/")
    press(page, "Respond")
    page.get_by_label("Your reply").fill("Half-written\nreply")

    page.reload()
    expect(page.get_by_label("Your reply")).to_have_value("Half-written\nreply")
    press(page, "Cancel")
    expect(page.get_by_role("button", name="Accept")).to_be_visible()

    assert "Half-written" not in page.evaluate("JSON.stringify(sessionStorage)")


def test_ticked_items_are_listed_and_then_decided_together(open_desk, cast, visit):
    desk = open_desk("ask", undo_seconds=0)
    payloads = [
        human_interrupt("one"),
        {"question": "Odd one?"},
        human_interrupt("three"),
        human_interrupt("four"),
    ]
    threads = [desk.pause({"payload": payload}) for payload in payloads]
    page = visit(cast.reviewer)
    for title in ("one", "Odd one?", "three"):
        key(page, "j")
        shows(page, title)
        key(page, "x")
    expect(page.locator("#ticked")).to_have_text("3 ticked")

    page.get_by_role("button", name="Approve…").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Approve 2 items?")
    expect(page.locator(".notice")).to_contain_text("Odd one?")
    desk.decide(desk.item(threads[2]), {"choice": "ignore"}, by=cast.colleague)
    page.get_by_role("button", name="Approve the ticked items").click()

    expect(page.locator(".bulk li")).to_contain_text(["On its way", "reviewer-2 has already"])
    page.reload()
    expect(page.locator("#results")).to_contain_text("1 of 2 decided")
    desk.deliver()
    kinds = [[answer[0]["type"] for answer in desk.agent.answers(thread)] for thread in threads]
    assert kinds == [["accept"], [], ["ignore"], []]


def test_search_help_and_switching_keys_off(three, cast, visit):
    page = visit(cast.reviewer)
    key(page, "/")
    page.keyboard.type("thi")
    page.keyboard.press("Enter")
    expect(page.locator(".row-title")).to_have_text(["third: amount 5"])
    page.get_by_text("Save view").click()
    page.get_by_label("Name").fill("Thirds")
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.get_by_role("link", name="Thirds")).to_have_attribute("aria-current", "true")

    key(page, "?")
    page.get_by_label("Use single keys").uncheck()
    page.keyboard.press("Escape")
    page.goto(f"/items/{three[0].pk}/")
    key(page, "a")
    press(page, "Ignore")

    shows(page, "second")
    assert [each.choice for each in Decision.objects.get().chosen.all()] == ["ignore"]


def test_r_enters_a_reply_box_that_is_there_already(make_item, cast, visit):
    page = visit(cast.reviewer, f"/items/{make_item(human_interrupt(allow='respond ignore')).pk}/")

    key(page, "r")
    page.keyboard.type("it is fine")

    expect(page.get_by_label("Your reply")).to_have_value("it is fine")
    assert not Decision.objects.exists()


def test_words_typed_outside_a_box_decide_nothing(three, cast, visit):
    page = visit(cast.reviewer, f"/items/{three[0].pk}/")
    settled(page)

    # In one go, so that a slow machine cannot put a pause between the keys.
    page.evaluate(
        """[..."this again"].forEach(key =>
           document.body.dispatchEvent(new KeyboardEvent("keydown", {key, bubbles: true})))"""
    )
    key(page, "j")

    shows(page, "second")
    assert not Decision.objects.exists()


def test_neither_a_click_nor_a_draft_gets_between_a_decision_and_its_undo(
    three, inbox, cast, visit
):
    actions.change(OPERATOR, inbox, actions.Settings(undo_seconds=60))
    page = visit(cast.reviewer, f"/items/{three[1].pk}/")
    press(page, "Respond")
    page.get_by_label("Your reply").fill("A draft")
    open_row(page, "first")
    held = []
    page.route(f"**/items/{three[0].pk}/answer/*", lambda route: held.append(route))

    key(page, "a")
    eventually(lambda: page.title() and held)
    page.locator(".row", has_text="third").click()
    page.keyboard.press("u")
    held[0].continue_()

    expect(page.locator("#toasts")).to_contain_text("Undone")
    shows(page, "first")
    assert Decision.objects.get().outcome == "not_sent"
    key(page, "j")
    expect(page.get_by_label("Your reply")).to_have_value("A draft")
    key(page, "j")
    shows(page, "third")


def test_the_undo_button_names_its_own_decision(three, cast, visit):
    page = visit(cast.reviewer, f"/items/{three[0].pk}/")
    press(page, "Accept")
    shows(page, "second")
    cast.reviewer.client().post(
        f"/items/{three[2].pk}/answer/", {"version": three[2].version, "send": 0}
    )

    page.get_by_text("Undo", exact=True).dispatch_event("click")  # Even once it has faded.

    shows(page, "first")
    assert Decision.objects.get(outcome="not_sent").item == three[0]


def test_moving_on_before_an_item_has_loaded_is_no_error(three, cast, visit):
    page = visit(cast.reviewer, f"/items/{three[0].pk}/")
    page.route(f"**/items/{three[1].pk}/*", lambda route: None)  # Never answered.

    key(page, "j")
    page.keyboard.press("j")

    shows(page, "third")


def test_the_keys_that_send_do_nothing_from_the_search_box(make_item, cast, visit):
    page = visit(cast.reviewer, f"/items/{make_item().pk}/end/")
    settled(page)
    posts = []
    page.on("request", lambda request: request.method == "POST" and posts.append(request.url))

    page.locator("#search").press("Control+Enter")
    page.wait_for_timeout(150)

    assert posts == []


def test_a_second_key_decides_nothing_while_the_first_is_being_recorded(three, cast, visit):
    page, held = visit(cast.reviewer), []
    page.route("**/answer/*", lambda route: held.append(route))
    open_row(page, "first")

    key(page, "a")
    page.wait_for_timeout(500)  # Past the pause that a doubled press is given.
    page.keyboard.press("a")
    assert [each.item for each in Presence.objects.all()] == [three[0]]
    [post] = held
    assert f"/items/{three[0].pk}/" in post.request.url
    post.continue_()

    shows(page, "second")
    assert [decision.item for decision in Decision.objects.all()] == [three[0]]
