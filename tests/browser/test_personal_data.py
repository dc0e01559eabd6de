from playwright.sync_api import expect

from reviewqueue.models import AuditEvent
from tests.privacy.planted import mask
from tests.rig.cast import human_interrupt
from tests.rig.desk import eventually
from tests.rig.site import open_row, press, settled

ARGS = {"to": "ops@example.com", "body": "Call +91 98450 11223 about 160-45872910."}


def test_an_edit_of_a_masked_item_reaches_the_graph_with_the_real_values(
    cast, open_desk, worker, visit
):
    desk = open_desk("ask", undo_seconds=0)
    mask(desk.inbox)
    payload = human_interrupt("send_email", ARGS, "To **ops@example.com**, about flight MA-217")
    threads = desk.agent.pause_many([{"payload": payload}] * 2)
    page = visit(cast.reviewer)
    expect(page.locator(".row")).to_have_count(2)
    body = page.get_by_label("body", exact=True)

    open_row(page, "Email to ⟦email·1⟧")
    press(page, "Edit")
    expect(body).to_have_value("Call ⟦phone·1⟧ about 160-45872910.")
    body.fill("Call ⟦phone·1 today.")
    press(page, "Send edited")
    expect(page.locator("#item")).to_contain_text("A mask is damaged")
    expect(body).to_have_attribute("aria-invalid", "true")
    assert "ops@example.com" not in page.content()
    body.fill("Call ⟦phone·1⟧, or write to ⟦email·1⟧.")
    press(page, "Send edited")
    expect(page.locator("#toasts")).to_contain_text("Email to ⟦email·1⟧")

    press(page, "Edit")
    body.fill("Half written, for ⟦email·1⟧")
    settled(page)
    page.get_by_role("link", name="Reveal, on the record").click()
    expect(page.locator("#item strong", has_text="ops@example.com")).to_be_visible()
    expect(body).to_have_value("Half written, for ⟦email·1⟧")
    assert AuditEvent.objects.filter(kind="decision.made").count() == 1
    press(page, "Send edited")

    received = [
        eventually(lambda t=t: desk.agent.answers(t))[0][0]["args"]["args"] for t in threads
    ]
    assert sorted(received, key=str) == [
        ARGS | {"body": "Call +91 98450 11223, or write to ops@example.com."},
        ARGS | {"body": "Half written, for ops@example.com"},
    ]
