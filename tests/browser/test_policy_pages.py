from playwright.sync_api import expect

from tests.policies.answering import ACCEPT, answer, status
from tests.rig.cast import human_interrupt


def test_an_admin_defines_stages_without_cel_and_sees_what_would_match(cast, visit, make_item):
    small, large = (make_item(human_interrupt(args={"amount": n})) for n in (5, 5000))
    make_item(human_interrupt(args={"total": 5}))
    page = visit(cast.admin, "/groups/new/")
    page.get_by_label("Name").fill("Managers")
    page.get_by_label("reviewer-1").check()
    page.get_by_role("button", name="Save group").click()
    expect(page.get_by_role("cell", name="reviewer-1")).to_be_visible()
    page.goto("/inboxes/payments/policies/new/")
    preview = page.get_by_role("region", name="Preview")

    page.get_by_label("Name", exact=True).fill("Large payments")
    page.get_by_label("Argument 1").fill("amount")
    page.get_by_label("Value 1").fill("1000")
    expect(preview).to_contain_text("1 of the last 3 would match")
    expect(preview).to_contain_text("1 more would match only because the condition")
    page.get_by_role("button", name="Add a stage").click()
    page.get_by_label("Group of stage 1").select_option("Managers")
    page.get_by_label("Approvals in stage 1").fill("2")
    expect(preview).to_contain_text("it needs 2 people from Managers, and only 1 may decide")
    page.get_by_label("Approvals in stage 1").fill("1")
    page.get_by_role("button", name="Add a stage").click()
    expect(preview).to_contain_text("1 from Managers, then 1 from any reviewer")
    page.get_by_role("button", name="Save policy").click()

    page.get_by_role("link", name="Edit Large payments").click()
    expect(page.get_by_label("Value 1")).to_have_value("1000")
    for item in (small, large):
        answer(cast.reviewer, item, ACCEPT)
    assert (status(small), status(large)) == ("decided", "open")
