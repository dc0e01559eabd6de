"""The story as an auditor meets it, and the time on screen as the browser reports it."""

from playwright.sync_api import expect

from tests.audit.test_story import two_stage_payment  # noqa: F401
from tests.browser.inspection import faults_of
from tests.rig.cast import human_interrupt
from tests.rig.desk import eventually
from tests.rig.site import open_row, press

SET_HIDDEN = """hidden => {
  Object.defineProperty(document, "hidden", { value: hidden, configurable: true });
  document.dispatchEvent(new Event("visibilitychange"));
}"""


def test_an_auditor_follows_a_payment_and_prints_it(cast, two_stage_payment, visit):  # noqa: F811
    page = visit(cast.auditor, "/history/?q=750")
    page.locator(".main-cell a").first.click()
    page.get_by_role("link", name="s story").click()

    expect(page.locator(".story .badge")).to_have_text(["Not counted"] * 3 + ["Counted"] * 2)
    assert not faults_of(page, "story")
    when, what = (
        page.locator(name).first.bounding_box() for name in (".story-when", ".story-what")
    )
    assert when["x"] + when["width"] <= what["x"]
    page.emulate_media(media="print")
    expect(page.locator("#sidebar")).to_be_hidden()
    last = page.locator(".story > li").last.bounding_box()
    assert page.evaluate("document.documentElement.scrollHeight") >= last["y"] + last["height"] - 1


def test_only_the_time_that_this_item_was_in_sight_is_reported(cast, make_item, visit):
    first, _ = make_item(), make_item(human_interrupt("wire"))
    page = visit(cast.reviewer)
    page.clock.install()

    open_row(page, "pay")
    page.clock.fast_forward("10:00")
    page.evaluate(SET_HIDDEN, True)
    page.clock.fast_forward("30:00")
    page.evaluate(SET_HIDDEN, False)
    open_row(page, "wire")
    page.clock.fast_forward("20:00")
    open_row(page, "pay")
    press(page, "Accept")

    assert 600 <= eventually(first.decisions.first).seconds_on_screen < 1200
