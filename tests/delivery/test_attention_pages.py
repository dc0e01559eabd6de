"""What a reviewer sees, and can do, when a delivery goes wrong."""

from playwright.sync_api import expect

from tests.faults import proxy as faults
from tests.rig.site import press


def test_a_reviewer_is_told_then_sends_again_singly_and_in_bulk(scene, cast, visit):
    scene.decide()
    scene.lose(faults.drop_request)
    page = visit(cast.reviewer)

    page.locator(".notice", has_text="may not have arrived").get_by_role("link").click()
    expect(page.locator(".decision")).to_contain_text("no trace of it")
    expect(page.locator(".action-bar button")).to_have_text(["Check again", "Send again", "Reopen"])
    press(page, "Send again")
    expect(page.locator(".decision")).to_contain_text("Waiting to be sent")
    scene.lose(faults.drop_request)
    page.locator("#view-attention").click()
    page.get_by_role("link", name="Send several again").click()
    page.get_by_role("button", name="Send the ticked ones again").click()
    expect(page.locator(".plain-list")).to_contain_text("On its way")
    scene.deliver()

    assert (scene.status, scene.answers) == ("delivered", ["yes"])


def test_a_reviewer_whose_answer_was_not_sent_is_told_until_they_look(scene, cast):
    scene.decide()
    scene.agent.answer(scene.thread, "outside")
    scene.deliver()
    theirs, colleagues = cast.reviewer.client(), cast.colleague.client()

    assert b"was not sent" in theirs.get("/").content
    assert b"was not sent" not in colleagues.get("/").content
    assert b"answered elsewhere" in theirs.get(f"/items/{scene.item.pk}/").content
    assert b"was not sent" not in theirs.get("/").content
