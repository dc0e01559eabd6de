"""Each demo graph, taken to its end in the browser."""

import pytest
from playwright.sync_api import expect

from inbox.demo.inputs import opening_examples
from tests.rig.desk import eventually
from tests.rig.site import press


class Walk:
    def __init__(self, desk, page):
        self.desk, self.page = desk, page
        example = next(each for each in opening_examples() if each.graph == desk.agent.graph)
        self.thread = desk.pause(example.input)

    def open(self):
        self.item = self.desk.items(self.thread)[0]
        self.page.goto(f"/items/{self.item.pk}/")
        return self.page

    def send(self, label):
        press(self.page, label)
        eventually(self.item.decisions.exists, f"the press of {label}")
        self.desk.deliver()

    def answer(self, *labels):
        for label in labels:
            self.open()
            self.send(label)

    def outcome(self):
        state = self.desk.agent.state(self.thread)
        assert state["next"] == []
        values = state["values"]
        return values.get("outcome") or " ".join(
            str(each["content"]) for each in values["messages"]
        )


@pytest.fixture
def start(open_desk, cast, visit):
    return lambda graph: Walk(open_desk(graph, undo_seconds=0), visit(cast.admin, "/healthz"))


def test_email_assistant(start):
    walk = start("email_assistant")
    walk.answer("Accept")
    assert walk.outcome().startswith("Ran send_email")


def test_draft_loop_shows_what_changed_since_the_rejected_draft(start):
    walk = start("draft_loop")
    page = walk.open()
    press(page, "Reject")
    page.get_by_label("Reason").fill("Give the date")
    walk.send("Reject")

    walk.open()
    expect(page.locator(".redraft ins")).to_contain_text(["Revised for: Give the date"])
    expect(page.locator(".context .decision")).to_contain_text("Give the date")
    walk.send("Approve")

    assert walk.outcome().endswith("(Revised for: Give the date)")


def test_research(start):
    walk = start("research")
    walk.answer("Yes", "Risk")
    assert len(walk.desk.items(walk.thread)) == 3
    bought = walk.desk.items(walk.thread)[1].title.removeprefix("Paid source: ")
    walk.answer("No", "Yes", "No", "Slides")
    assert walk.outcome() == f"Wrote the slides on risk. Bought {bought}."


def test_purchase_order(start):
    walk = start("purchase_order")
    walk.answer("Yes", "No")
    assert walk.outcome() == "Declined by finance."


def test_air_cargo(start):
    walk = start("air_cargo")
    walk.answer("Approve all 2")
    assert "Rebooked 12 pieces" in walk.outcome()
    assert "Told shipping@example.com" in walk.outcome()


def test_release_agent(start):
    walk = start("release_agent")
    page = walk.open()
    press(page, "Edit")
    page.get_by_label("traffic_percent", exact=True).fill("2")
    walk.send("Approve edited")
    assert "checkout 2.14.0 to 2% of traffic" in walk.outcome()


def test_supplier_form(start):
    walk = start("supplier_form")
    page = walk.open()
    page.get_by_role("radio", name="medium").check()
    page.get_by_label("First order date", exact=True).fill("2027-02-01")
    page.get_by_label("Credit limit", exact=True).fill("900 000")
    press(page, "Send")
    expect(page.get_by_label("Credit limit", exact=True)).to_have_attribute("aria-invalid", "true")
    page.get_by_label("Credit limit", exact=True).fill("90 000")
    walk.send("Send")
    assert walk.outcome().endswith("from 2027-02-01: medium risk, credit limit €90,000.")


def test_payout(start):
    walk = start("payout")
    expect(walk.open().locator("#item")).to_contain_text("12497.75")
    walk.send("Continue")
    assert walk.outcome() == "Paid 12497.75 EUR to Northquay Freight."


def test_refund_once_it_has_been_taught(start):
    walk = start("refund")
    page = walk.open()
    page.get_by_role("link", name="Teach the inbox this question").click()
    page.get_by_role("link", name="True or false", exact=True).click()
    expect(page.locator(".outcomes dd")).to_have_text(["true", "false"])
    page.get_by_role("button", name="Save rule").click()
    walk.send("Reject")
    assert walk.outcome().startswith("Did not refund")
