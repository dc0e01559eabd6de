"""Policies as reviewers meet them, down to what the graph received."""

from playwright.sync_api import expect

from tests.browser.inspection import faults_of
from tests.rig.cast import human_interrupt
from tests.rig.desk import eventually
from tests.rig.policies import TWO_STAGES, add_managers_and_directors, add_policy, age_timers
from tests.rig.site import open_row, press

PHONE = {"width": 390, "height": 844}


def test_a_payment_and_a_proposed_reply_go_through_two_stages(cast, open_desk, worker, visit):
    desk = open_desk("ask", undo_seconds=0)
    add_managers_and_directors()
    add_policy(desk.inbox, "Large payments", stages=TWO_STAGES, when="args.amount > 1000")
    payment = human_interrupt("pay", {"to": "Harbour Freight", "amount": 9000}, "Invoice **118**")
    thread = desk.pause({"payload": payment})
    manager, director = visit(cast.reviewer), visit(cast.colleague)

    open_row(director, "pay")
    expect(director.locator("#not-your-turn")).to_contain_text("managers")
    expect(director.get_by_role("button", name="Accept")).to_have_count(0)
    open_row(manager, "pay")
    press(manager, "Edit")
    manager.get_by_label("amount", exact=True).fill("8500")
    press(manager, "Send edited")
    expect(manager.locator("#toasts")).to_contain_text("waits for other approvals")
    open_row(manager, "pay")
    expect(manager.get_by_role("button", name="Take back my approval")).to_be_visible()
    expect(director.locator(".row")).to_contain_text("1 of 2 approvals")
    assert desk.agent.answers(thread) == []

    director.locator("#see-it-now").click()
    expect(director.locator("#p0-values")).to_contain_text("8500")
    assert not faults_of(director, "second-stage")
    press(director, "Accept")

    [[answer]] = eventually(lambda: desk.agent.answers(thread), "the graph to get its answer")
    assert (answer["type"], answer["args"]["args"]["amount"]) == ("edit", 8500)

    thread = desk.pause({"payload": human_interrupt("wire", {"amount": 7000})})
    open_row(manager, "wire")
    press(manager, "Respond")
    manager.locator(".action-bar textarea").fill("Split it in two")
    manager.locator("[data-send]").click()
    expect(manager.locator("#toasts")).to_contain_text("wire: amount 7000. It waits")
    item_url = f"/items/{desk.item(thread).pk}/"
    phone = visit(cast.colleague, item_url, viewport=PHONE, color_scheme="dark")
    expect(phone.locator(".item-body")).to_contain_text("Split it in two")
    assert not faults_of(phone, "proposal-phone")
    press(phone, "Agree with reviewer-1")
    assert eventually(lambda: desk.agent.answers(thread)) == [
        [{"type": "response", "args": "Split it in two"}]
    ]


def test_a_deadline_escalates_and_refusals_need_their_reasons(cast, open_desk, worker, visit):
    desk = open_desk("ask", undo_seconds=0)
    add_managers_and_directors()
    deadline = {"after": "4h", "escalate_to": "directors"}
    add_policy(
        desk.inbox, deadline=deadline, assign_to_group="managers", priority=5, require_reason=True
    )
    thread = desk.pause({"payload": "Release the cargo? (yes/no)"})
    manager = visit(cast.reviewer, "/?inbox=all&view=mine")
    director = visit(cast.colleague, "/?inbox=all&view=mine")
    expect(manager.locator(".row")).to_contain_text("Due in 3h")
    expect(director.locator(".row")).to_have_count(0)

    age_timers(hours=4, minutes=5)

    expect(director.locator(".row")).to_contain_text("Overdue by 5m")
    expect(manager.locator(".row")).to_have_count(0)
    open_row(director, "Release the cargo")
    press(director, "No")
    expect(director.get_by_label("Reason")).to_be_focused()
    expect(director.get_by_role("button", name="Yes")).to_have_count(0)
    director.get_by_label("Reason").fill("Customs hold")
    press(director, "No")
    assert eventually(lambda: desk.agent.answers(thread)) == ["no"]

    other = desk.pause({"payload": "Load it? (yes/no)"})
    [ended] = eventually(lambda: desk.items(other))  # The worker may be the one that syncs.
    phone = visit(cast.admin, f"/items/{ended.pk}/", viewport=PHONE, color_scheme="dark")
    phone.get_by_role("link", name="End thread").click()
    press(phone, "Yes, end thread")
    expect(phone.locator("#reason-error")).to_contain_text("asks for the reason")
    assert not faults_of(phone, "ending-phone")
    phone.get_by_label("Reason").fill("Booked twice")
    press(phone, "Yes, end thread")
    assert eventually(ended.decisions.first).content.read()["reason"] == "Booked twice"
