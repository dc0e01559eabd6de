"""Undo is offered for as long as it works."""

from playwright.sync_api import expect

from reviewqueue.core.access import OPERATOR
from reviewqueue.inboxes import actions
from reviewqueue.models import Delivery
from tests.browser.inspection import faults_of
from tests.rig.cast import settle
from tests.rig.site import press


def test_the_notice_offers_it_until_the_hold_ends(cast, inbox, make_item, visit):
    actions.change(OPERATOR, inbox, actions.Settings(undo_seconds=30))
    item, _ = make_item(), make_item()
    page = visit(cast.reviewer, "/?inbox=all")
    page.clock.install()
    page.goto(f"/items/{item.pk}/?inbox=all")
    undo = page.locator("#toasts").get_by_role("button", name="Undo")

    press(page, "Accept")
    expect(undo).to_be_visible()
    page.clock.fast_forward(15_000)

    expect(undo).to_be_visible()
    expect(page.locator("#toasts .toast")).to_have_css("animation-name", "none")
    page.clock.fast_forward(16_000)
    expect(undo).to_have_count(0)


def test_bulk_results_follow_the_deliveries_after_a_double_click(cast, make_item, visit):
    first, second = make_item(), make_item()
    page = visit(cast.reviewer, f"/bulk/?verdict=approve&item={first.pk}&item={second.pk}")

    page.get_by_role("button", name="Approve the ticked items").dblclick()

    expect(page.locator("#results")).to_contain_text("2 of 2 decided")
    settle(Delivery.objects.get(item=first), "delivered")
    expect(page.get_by_role("button", name="Undo 1 not yet sent")).to_be_visible()
    assert not faults_of(page, "bulk-results")
    settle(Delivery.objects.get(item=second), "delivered")
    expect(page.locator("#results .badge")).to_have_text(["Delivered", "Delivered"])
    expect(page.locator("#undo")).to_have_count(0)


def test_back_after_a_bulk_decision_ticks_no_other_item(cast, make_item, visit):
    first, _ = make_item(), make_item()
    page = visit(cast.reviewer, "/?inbox=all")
    page.locator(f"#tick-{first.pk}").check()
    page.get_by_role("button", name="Approve…").click()
    page.get_by_role("button", name="Approve the ticked items").click()
    expect(page.locator("#results")).to_contain_text("1 of 1 decided")

    page.go_back()
    page.go_back()

    expect(page.locator("#rows input")).to_have_count(1)
    expect(page.locator("#rows input")).not_to_be_checked()
