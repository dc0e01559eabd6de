"""Picking a reason in a browser."""

import json
import re

import pytest
from playwright.sync_api import expect

from reviewqueue.core.access import OPERATOR
from reviewqueue.inboxes import rules
from reviewqueue.models import Decision
from tests.browser.inspection import faults_of
from tests.examples.steps import deliver, tool_calls
from tests.questions.cases import CASE
from tests.rig.desk import eventually
from tests.rig.site import key, press

pytestmark = pytest.mark.usefixtures("with_reasons")


def decision_on(item):
    return eventually(Decision.objects.filter(item=item).first)


def test_a_number_picks_and_a_letter_refuses(cast, visit, make_item):
    item = make_item()
    page = visit(cast.reviewer, f"/items/{item.pk}/")

    key(page, "2")
    key(page, "a")
    expect(page.get_by_role("alert").filter(has_text="is a reason for refusing")).to_be_visible()
    assert not faults_of(page, "reason-picked")
    page.wait_for_timeout(500)
    key(page, "i")

    assert (decision_on(item).verdict, decision_on(item).reason_label) == (
        "refused",
        "Unknown supplier",
    )


def test_while_typing_a_number_is_text_and_ctrl_picks(cast, visit, make_item):
    item = make_item(tool_calls("pay"))
    page = visit(cast.reviewer, f"/items/{item.pk}/")

    key(page, "r")
    expect(page.locator(".reply")).to_be_focused()
    page.keyboard.type("2 of")
    page.keyboard.press("Control+2")
    page.keyboard.press("Control+2")
    expect(page.get_by_label("None")).to_be_checked()
    page.keyboard.press("Control+1")
    page.keyboard.type(" these")
    page.reload()
    expect(page.get_by_label("Already paid")).to_be_checked()
    key(page, "Control+Enter")

    made = decision_on(item)
    assert made.reason_label == "Already paid"
    assert made.content.read()["answers"] == [{"choice": "reject", "text": "2 of these"}]


def test_a_number_has_one_meaning(cast, inbox, make_item):
    choices = [{"id": "sea", "reply": "1"}, {"id": "stop", "tone": "no", "reply": "0"}]
    rules.save(
        OPERATOR, inbox, {"name": "Route", "when": "payload == 'Which?'", "choices": choices}
    )

    def on_one(payload):
        page = cast.reviewer.client().get(f"/items/{make_item(payload).pk}/").text
        assert "Already paid" in page
        return re.findall(r'<(\w+) [^>]*data-key="1"', page)

    assert on_one(CASE["mw_approve"].payload) == ["label"]  # And not Respond.
    assert on_one("Which?") == ["button"]


def test_without_javascript(cast, visit, make_item):
    item = make_item(tool_calls("pay"))
    page = visit(cast.reviewer, f"/items/{item.pk}/", java_script_enabled=False)

    press(page, "Edit")
    page.get_by_role("textbox", name="amount").fill("750")
    page.get_by_label("Wrong amount").check()
    page.locator("[data-send]").click()

    assert (decision_on(item).verdict, decision_on(item).reason_label) == ("edited", "Wrong amount")


def test_from_a_bulk_refusal_to_the_download(cast, visit, make_item):
    items = [make_item(), make_item()]
    page = visit(cast.reviewer, f"/bulk/?verdict=refuse&item={items[0].pk}&item={items[1].pk}")

    page.keyboard.press("1")
    page.get_by_role("button", name="Refuse the ticked items").click()
    decision_on(items[1])
    deliver()
    page.goto("/insights/")
    assert not faults_of(page, "reasons-counted")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download this period").click()

    lines = download.value.path().read_text().splitlines()
    assert [json.loads(line)["reason"] for line in lines] == ["Already paid"] * 2
