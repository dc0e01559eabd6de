"""From a paused graph, through the pages, to the value that the graph received."""

import pytest
from playwright.sync_api import expect

from reviewqueue.core.access import OPERATOR
from reviewqueue.inboxes import actions
from reviewqueue.models import Decision, Inbox
from tests.rig.cast import human_interrupt
from tests.rig.desk import eventually
from tests.rig.site import open_row, press

ARGS = {
    "to": "ops@example.com",
    "body": "Hello,\n\nTwo pallets.\n",
    "code": "007",
    "big": 2**62 + 1,
}


def received(agent, thread):
    [answer] = eventually(lambda: agent.answers(thread), "the graph to get its answer")
    return answer


def test_an_admin_registers_an_inbox_and_answers_in_all_four_ways(cast, deployment, worker, visit):
    agent = deployment.assistant("ask")
    names = ("to_accept", "to_edit", "to_respond", "to_ignore")
    inputs = [
        {"payload": human_interrupt(name, ARGS | {"units": 3}, "**Check** it")} for name in names
    ]
    threads = dict(zip(names, agent.pause_many(inputs), strict=True))

    page = visit(cast.admin)
    page.get_by_role("link", name="Add an inbox").click()
    page.get_by_label("Name", exact=True).fill("Stores")
    page.get_by_label("Deployment URL").fill(f" {agent.url.removeprefix('http://')}/ ")
    page.get_by_label("Graph or assistant id").fill(agent.id)
    page.get_by_role("button", name="Add inbox").click()
    expect(page.locator(".row")).to_have_count(4)
    actions.change(OPERATOR, Inbox.objects.get(), actions.Settings(undo_seconds=0))

    open_row(page, "to_accept")
    expect(page.locator("#item strong", has_text="Check")).to_be_visible()
    press(page, "Accept")
    expect(page.locator("#toasts")).to_contain_text("to_accept")
    open_row(page, "to_edit")
    press(page, "Edit")
    page.get_by_label("units", exact=True).fill("1 200")
    expect(page.locator("#p0-diff ins")).to_contain_text("1200")
    press(page, "Send edited")
    expect(page.locator("#toasts")).to_contain_text("to_edit")
    open_row(page, "to_respond")
    press(page, "Respond")
    press(page, "Send response")
    expect(page.get_by_label("Your reply")).to_have_attribute("aria-invalid", "true")
    page.get_by_label("Your reply").fill("Only one.\nThanks")
    press(page, "Send response")
    expect(page.locator("#toasts")).to_contain_text("to_respond")
    open_row(page, "to_ignore")
    press(page, "Ignore")

    expect(page.get_by_text("No questions are waiting")).to_be_visible()
    assert {name: received(agent, thread) for name, thread in threads.items()} == {
        "to_accept": [
            {"type": "accept", "args": {"action": "to_accept", "args": ARGS | {"units": 3}}}
        ],
        "to_edit": [
            {"type": "edit", "args": {"action": "to_edit", "args": ARGS | {"units": 1200}}}
        ],
        "to_respond": [{"type": "response", "args": "Only one.\nThanks"}],
        "to_ignore": [{"type": "ignore", "args": None}],
    }


@pytest.mark.parametrize("scripts", [True, False], ids=["with scripts", "without scripts"])
def test_each_tool_call_of_a_real_agent_gets_its_own_decision(scripts, open_desk, cast, visit):
    desk = open_desk("middleware", undo_seconds=0)
    calls = [
        {"name": "pay", "args": {"to": "ops@example.com", "amount": 900}},
        {"name": "delete_file", "args": {"path": "/reports"}},
    ]
    thread = desk.pause({"tool_calls": calls})
    page = visit(cast.reviewer, f"/items/{desk.item(thread).pk}/", java_script_enabled=scripts)
    pay, delete = page.locator(".one-of-several").all()

    pay.get_by_label("Edit").check()
    if not scripts:
        press(page, "Show fields")
    pay.get_by_label("amount", exact=True).fill("90")
    press(page, "Send answers")
    expect(delete).to_contain_text("Choose what to do")
    expect(pay.get_by_label("amount", exact=True)).to_have_value("90")
    delete.get_by_label("Reject").check()
    press(page, "Send answers")
    expect(page.get_by_text("Nothing to show yet")).to_be_visible()
    desk.deliver()

    assert desk.agent.answers(thread) == [{"to": "ops@example.com", "amount": 90}]


def test_a_free_answer_is_previewed_exactly_and_sent_as_previewed(open_desk, cast, visit):
    desk = open_desk("ask", undo_seconds=0)
    thread = desk.pause({"payload": {"question": "How many?", "options": ["none", 0]}})
    page = visit(cast.reviewer, f"/items/{desk.item(thread).pk}/")

    page.get_by_text("Text", exact=True).click()
    page.get_by_label("Answer (Text)", exact=True).fill("007")
    expect(page.locator("#exact")).to_have_text('"007"')
    page.get_by_text("Number", exact=True).click()
    page.get_by_label("Answer (Number)").fill("1,234")
    press(page, "Send")
    expect(page.get_by_label("Answer (Number)")).to_have_attribute("aria-invalid", "true")
    page.get_by_label("Answer (Number)").fill("12,5")
    expect(page.locator("#exact")).to_have_text("12.5")
    press(page, "Send")
    eventually(Decision.objects.exists)
    desk.deliver()

    assert desk.agent.answers(thread) == [12.5]


def test_a_boolean_is_two_buttons(open_desk, cast, visit):
    desk = open_desk("ask", undo_seconds=0)
    thread = desk.pause({"payload": "Release it?", "response_schema": {"type": "boolean"}})
    page = visit(cast.reviewer, f"/items/{desk.item(thread).pk}/")

    expect(page.locator(".action-bar button")).to_have_text(["Yes true", "No false"])
    press(page, "No false")
    eventually(Decision.objects.exists)
    desk.deliver()

    [answer] = desk.agent.answers(thread)
    assert answer is False


def test_the_loser_of_a_race_is_told_who_won_and_keeps_their_words(open_desk, cast, visit):
    desk = open_desk("two_nodes", undo_seconds=0)
    thread = desk.pause({"first": human_interrupt("first"), "second": human_interrupt("second")})
    path = f"/items/{desk.item(thread).pk}/"
    slow, quick = visit(cast.reviewer, path), visit(cast.colleague, path)
    press(slow, "Respond")
    slow.get_by_label("Your reply").fill("Not before Monday")

    press(quick, "Accept")
    expect(slow.locator("#out-of-date")).to_contain_text("no longer open")
    desk.deliver()
    press(slow, "Send response")

    expect(slow.locator("#item [role=alert]")).to_contain_text("reviewer-2 has already decided")
    expect(slow.locator("#item")).to_contain_text("Not before Monday")
    assert [answer[0]["type"] for answer in desk.agent.answers(thread)] == ["accept"]
    assert desk.item(thread).title == "second"


def test_ending_a_thread_lists_its_other_questions_first(open_desk, cast, visit):
    desk = open_desk("parallel", undo_seconds=0)
    thread = desk.pause({"payloads": [human_interrupt("pay_a"), human_interrupt("pay_b")]})
    page = visit(cast.reviewer)
    open_row(page, "pay_a")

    page.get_by_role("link", name="End thread").click()
    expect(page.locator(".confirmation li")).to_contain_text(["pay_b"])
    assert not Decision.objects.exists()
    press(page, "Yes, end thread")
    eventually(Decision.objects.exists)
    desk.deliver()

    assert len(desk.items(thread, "dismissed")) == 2
    assert (desk.agent.state(thread)["next"], desk.agent.answers(thread)) == ([], [])


def test_a_reviewer_unjams_a_thread(open_desk, cast, worker, visit):
    desk = open_desk("ask", undo_seconds=0)
    thread = desk.agent.pause({"payload": "Which depot?"})
    page = visit(cast.reviewer)
    open_row(page, "Which depot?")
    page.get_by_label("Answer (Text)", exact=True).fill("boom")
    press(page, "Send")

    page.locator(".notice", has_text="failed").get_by_role("link").click()
    expect(page.locator(".decision")).to_contain_text("cannot use the answer 'boom'")
    page.get_by_role("link", name="Ask again").click()
    press(page, "Yes, ask again")
    page.mouse.move(900, 400)
    eventually(lambda: desk.items(thread))
    page.goto(f"/items/{desk.item(thread).pk}/")
    page.get_by_label("Answer (Text)", exact=True).fill("North")
    press(page, "Send")

    assert received(desk.agent, thread) == "North"


def test_only_an_admin_unjams_a_thread_whose_sibling_has_run(open_desk, cast, visit):
    desk = open_desk("parallel", undo_seconds=0)
    thread = desk.pause({"payloads": [human_interrupt("pay_supplier"), "Which depot?"]})
    paid, jammed = sorted(desk.items(thread), key=lambda item: item.title != "pay_supplier")
    for item, answer in (
        (paid, {"choice": "accept"}),
        (jammed, {"choice": "submit", "text": "boom"}),
    ):
        desk.decide(item, answer)
        desk.deliver()

    page = visit(cast.reviewer, f"/items/{jammed.pk}/")
    expect(page.locator(".action-bar")).to_contain_text("only an admin")
    expect(page.get_by_role("link", name="Ask again")).to_have_count(0)
    page = visit(cast.admin, f"/items/{jammed.pk}/")
    page.get_by_role("link", name="Ask again").click()
    expect(page.locator(".confirmation .warn")).to_contain_text("pay_supplier")
    press(page, "Yes, ask again")
    eventually(Decision.objects.filter(action="ask_again").exists)
    desk.deliver()

    page.goto("/?inbox=all")
    expect(page.locator(".row", has_text="Which depot?")).not_to_contain_text("Already executed")
    open_row(page, "pay_supplier")
    expect(page.locator("#item")).to_contain_text("Already answered and executed")
    expect(page.locator(".action-bar [data-key]")).to_have_count(0)
    assert len(desk.agent.answers(thread)) == 1
