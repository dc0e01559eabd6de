"""What is inside the window when an item opens, and that nothing else can be approved."""

import pytest
from playwright.sync_api import expect

from reviewqueue.models import Decision
from tests.browser.inspection import faults_of
from tests.headlines.calls import calls
from tests.policies.answering import answer
from tests.rig.cast import human_interrupt
from tests.rig.desk import eventually
from tests.rig.policies import add_policy
from tests.rig.site import key, press, settled

LAPTOP = {"width": 1366, "height": 768}
PARAGRAPHS = [f"Paragraph {n}. " + "The depot wrote about the pallets. " * 9 for n in range(30)]
LONG = "\n\n".join(PARAGRAPHS)
TALL = {f"field_{n}": f"value {n}" for n in range(24)}  # More than a screenful.
SHRED = {"command": "shred ledger.db", "timeout": 5}
BATCH = calls(("first", TALL), ("second", TALL), ("execute", SHRED))


@pytest.fixture
def open_item(cast, visit):
    def show(item, person=cast.reviewer, **options):
        return visit(person, f"/items/{item.pk}/", **{"viewport": LAPTOP} | options)

    return show


def in_sight(locator):
    expect(locator).to_be_in_viewport(ratio=0.99)


def arguments(page, index, text):
    return page.locator(f"#p{index}-values").get_by_text(text).filter(visible=True).first


def nothing_is_sent(page, words):
    expect(page.locator("#not-seen")).to_contain_text(words)
    in_sight(page.locator("#not-seen"))
    assert not Decision.objects.filter(actor="reviewer-1").exists()


def is_sent():
    eventually(Decision.objects.filter(actor="reviewer-1").exists, "the decision")


def test_the_action_and_the_buttons_are_in_sight_above_any_description(make_item, open_item):
    args = {"to": "Harbour Freight", "amount": 9000, "memo": "m", "ref": "R-1"}
    payloads = {
        "Accept": human_interrupt("pay", args, LONG),
        "Approve": calls(("pay", args), description=LONG),
        "Send": {"question": LONG, **args},
    }
    items = {button: make_item(payload) for button, payload in payloads.items()}
    page = open_item(items["Accept"])
    for button, item in items.items():
        page.goto(f"/items/{item.pk}/")
        for size in (LAPTOP, {"width": 390, "height": 844}):
            page.set_viewport_size(size)
            in_sight(arguments(page, 0, "Harbour Freight"))
            in_sight(page.get_by_role("button", name=button, exact=True))
            expect(page.locator(".item-body")).to_contain_text("Paragraph 29.")


def test_a_batch_that_fits_takes_one_key(make_item, open_item):
    page = open_item(make_item(calls(("execute", SHRED), ("pay", {"amount": [5]}))))

    key(page, "a")

    is_sent()


def test_the_heading_of_a_view_is_not_the_start_of_its_arguments(make_item, open_item):
    page = open_item(make_item(calls(("first", TALL), ("execute", SHRED))))
    page.locator("#part-2 .action-head").evaluate("head => head.scrollIntoView({block: 'end'})")
    in_sight(page.locator("#part-2 .action-head"))
    expect(arguments(page, 1, "ledger.db")).not_to_be_in_viewport()

    key(page, "a")

    nothing_is_sent(page, "part 2 of 2")
    in_sight(arguments(page, 1, "ledger.db"))


def test_the_key_goes_to_each_unseen_part_before_the_graph_is_answered(open_desk, open_item):
    desk = open_desk("ask", undo_seconds=0)
    thread = desk.pause({"payload": BATCH})
    page = open_item(desk.item(thread))
    in_sight(page.locator(".parts-list").get_by_text("Run: shred ledger.db"))
    expect(page.locator(".parts-list .not-seen")).to_have_count(2)
    expect(arguments(page, 2, "ledger.db")).not_to_be_in_viewport()

    key(page, "a")
    nothing_is_sent(page, "part 2 of 3")
    in_sight(arguments(page, 1, "value 0"))
    key(page, "a")
    page.keyboard.press("a")  # Doubled.
    nothing_is_sent(page, "part 3 of 3 had not been on screen. Press again to send.")
    in_sight(arguments(page, 2, "ledger.db"))
    assert not faults_of(page, "unseen-part")
    assert not Decision.objects.exists()
    page.wait_for_timeout(400)
    key(page, "a")

    is_sent()
    desk.deliver()
    assert desk.agent.answers(thread) == [{"decisions": [{"type": "approve"}] * 3}]


def test_parts_that_were_scrolled_to_stay_seen_and_one_jumped_over_is_not(make_item, open_item):
    page = open_item(make_item(BATCH))
    page.locator(".parts-list").get_by_role("link", name="shred").click()
    expect(page.locator(".parts-list .not-seen")).to_have_text(
        ["2second: field 0 value 0 · field 1 value 1 · field 2 value 2"]
    )

    settled(page)
    page.get_by_role("button", name="Approve all 3").dblclick()
    nothing_is_sent(page, "part 2 of 3")
    press(page, "Approve all 3")

    is_sent()


def test_a_part_whose_headline_holds_all_of_it_is_seen_in_the_list(make_item, open_item):
    page = open_item(make_item(calls(("first", TALL), ("execute", {"command": "ls"}))))
    expect(page.locator("#part-2")).not_to_be_in_viewport()

    key(page, "a")

    is_sent()


@pytest.mark.parametrize(("first", "is_held"), [("Approve", True), ("Reject", False)])
def test_send_answers_waits_unless_they_all_refuse(make_item, open_item, first, is_held):
    page = open_item(make_item(BATCH))
    for radio in [("p0", first), ("p1", "Reject"), ("p2", "Reject")]:
        label = page.locator(f"label:has([name={radio[0]}-choice])", has_text=radio[1]).first
        label.evaluate("label => label.control.click()")  # With no scrolling.
        settled(page)

    key(page, "Control+Enter")

    nothing_is_sent(page, "part 2 of 3") if is_held else is_sent()


def test_agreeing_waits_too(cast, inbox, make_item, open_item):
    add_policy(inbox, approvals=2)
    item = make_item(BATCH)
    approve = {"choice": "approve"}
    answer(cast.colleague, item, approve, approve, {"choice": "edit", "args": {"timeout": 9}})
    page = open_item(item)

    press(page, "Agree with reviewer-2")

    nothing_is_sent(page, "had not been on screen")


def test_without_scripts_one_press_approves(make_item, open_item):
    page = open_item(make_item(BATCH), java_script_enabled=False)

    page.get_by_role("button", name="Approve all 3").click()

    is_sent()


def test_a_bulk_approval_goes_to_each_ticked_item_first(cast, make_item, visit):
    items = [make_item(human_interrupt(name, TALL, LONG)) for name in ("one", "two")]
    items.append(make_item(calls(("first", TALL), ("execute", SHRED))))
    ticked = "".join(f"&item={each.pk}" for each in items)
    page = visit(cast.reviewer, f"/bulk/?verdict=approve{ticked}", viewport=LAPTOP)
    in_sight(page.get_by_text("value 0", exact=True).first)
    page.locator("[name=item]").nth(1).evaluate("box => box.click()")
    approve = page.get_by_role("button", name="Approve the ticked items")

    approve.click()
    nothing_is_sent(page, "item 3 of 3")
    in_sight(page.get_by_text("value 0", exact=True).last)
    expect(approve).to_be_enabled()  # Playwright scrolls about when it has to try a click again.
    approve.click()
    nothing_is_sent(page, "some of item 3 of 3")
    in_sight(page.locator(".is-shell .action-card"))
    approve.click()

    expect(page.get_by_text("2 of 2 decided")).to_be_visible()


def test_a_redraft_opens_on_what_changed_and_on_the_draft(open_desk, open_item):
    desk = open_desk("two_in_one")
    before = "\n\n".join(PARAGRAPHS[:6])
    first, second = (
        human_interrupt("post", {"draft": f"{before} Signed, {by}"}) for by in ("Sales", "Finance")
    )
    thread = desk.pause({"first": first, "second": second})
    desk.decide(desk.item(thread), {"choice": "response", "text": "Sign it from finance"})
    desk.deliver()

    page = open_item(desk.item(thread))

    in_sight(page.locator(".redraft ins", has_text="Finance"))
    expect(page.locator("#p0-values")).to_be_in_viewport()


def test_an_admin_gives_an_action_a_view_from_its_item(cast, make_item, open_item):
    item = make_item(calls(("notify", {"who": "depot@example.com", "words": "Where are they?"})))
    page = open_item(item, cast.admin)
    page.get_by_text("About this item").click()
    page.get_by_role("link", name="Change how notify is shown").click()

    page.get_by_label("Email or message").check()
    page.get_by_role("combobox", name="To", exact=True).select_option("who")
    page.get_by_role("combobox", name="Body").select_option("words")
    expect(page.locator("#preview .is-message")).to_contain_text("Where are they?")
    page.get_by_label("Headline").fill("Tell {who}")
    expect(page.locator("#preview .item-title")).to_have_text("Tell depot@example.com")
    assert not faults_of(page, "action-view")
    page.get_by_role("button", name="Save").dblclick()

    expect(page.locator("#item-title")).to_have_text("Tell depot@example.com")
    in_sight(page.locator("#item .is-message"))
