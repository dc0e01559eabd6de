"""The thread beside an item and on its own page, against the real server."""

import re

from playwright.sync_api import expect

from tests.browser.inspection import faults_of
from tests.faults import proxy as faults
from tests.rig.desk import eventually
from tests.rig.site import press
from tests.threads.pages import delivered, let_finish, set_working, url

CALLS = [{"name": "pay", "args": {"amount": 5, "lines": [{"sku": "A-17"}]}}]


def follow(page, name):
    page.get_by_role("link", name=name).click()


def confirm(page, name):
    page.get_by_role("button", name=name).click()


def test_the_conversation_and_state_are_beside_the_item_and_survive_a_redraw(
    open_desk, cast, visit
):
    desk = open_desk("middleware")
    thread = desk.pause({"tool_calls": CALLS})
    path = f"/items/{desk.item(thread).pk}/"
    page = visit(cast.reviewer, path, permissions=["clipboard-read", "clipboard-write"])
    beside = page.get_by_role("region", name="The thread")

    expect(beside.locator(".tool-call")).to_contain_text("No result yet")
    expect(beside.locator(".tool-call").get_by_text("amount")).to_be_hidden()
    beside.get_by_text("State", exact=True).press("Enter")
    beside.locator(".thread-state > ul > li > details > summary", has_text="messages").click()
    confirm(page, "Copy thread id")
    expect(page.locator("#toasts")).to_contain_text("Copied")
    assert page.evaluate("navigator.clipboard.readText()") == thread

    press(page, "Edit")
    expect(page.get_by_role("textbox", name="amount")).to_be_visible()
    expect(beside.locator(".state-tree details[open]")).to_have_count(1)
    assert path in page.url


def test_moving_on_abandons_a_load_from_a_hanging_deployment(open_desk, deployment, cast, visit):
    with faults.Proxy(deployment.url) as proxy:
        desk = open_desk("ask", proxy.url)
        first, _ = [desk.item(desk.pause({"payload": f"{n}? (yes/no)"})) for n in ("One", "Two")]
        gate = faults.Gate()
        proxy.choose = lambda _: gate
        page = visit(cast.reviewer, f"/items/{first.pk}/")
        eventually(lambda: page.title() and gate.held, "the load to begin")

        with page.expect_event("requestfailed", lambda request: "conversation" in request.url):
            page.keyboard.press("j")
        expect(page.locator("#item-title")).to_contain_text("Two")

        proxy.choose = lambda _: faults.answer(503)
        gate.open()
        page.reload()
        expect(page.locator(".beside")).to_contain_text("conversation could not be loaded")
        proxy.choose = lambda _: faults.relay
        confirm(page, "Try again")
        expect(page.locator(".beside")).to_contain_text("has no messages")


def test_a_run_is_followed_stopped_and_resumed(open_desk, cast, visit):
    desk = open_desk("narrator")
    thread, item = set_working(desk, then="Archive it? (yes/no)")
    page = visit(cast.reviewer, f"/items/{item.pk}/")

    expect(page.locator("#run-status")).to_contain_text(re.compile(r"Running\s+work"))
    expect(page.locator("#run-log")).to_contain_text("Checking the ledger")
    expect(page.locator("#run-log")).to_contain_text("The invoice is in order.")
    follow(page, "Stop…")
    confirm(page, "Stop the run")
    expect(page.locator("#run-status")).to_contain_text("Stopped")
    desk.deliver()

    page = visit(cast.admin, url(desk, "thread", thread))
    follow(page, "Resume…")
    confirm(page, "Resume")
    expect(page.locator("#run-status")).to_contain_text("Running")
    let_finish(desk, thread)
    desk.sync()
    expect(page.locator("#run-status").get_by_role("link", name="Archive it?")).to_be_visible()
    assert desk.agent.answers(thread) == ["yes", "worked"]


def test_a_finished_run_shows_its_result(open_desk, cast, visit):
    desk = open_desk("narrator")
    thread, item = set_working(desk)
    page = visit(cast.reviewer, f"/items/{item.pk}/")
    expect(page.locator("#run-status")).to_contain_text("Running")
    expect(page.locator("#run-log")).to_contain_text("The invoice is in order.")

    let_finish(desk, thread)

    expect(page.locator(".run-result")).to_have_text("The invoice is in order.")
    expect(page.locator("#run-log")).to_have_text("Checking the ledger · done: 1")


def test_a_reviewer_carries_on_the_conversation(open_desk, cast, visit):
    desk = open_desk("chat", allow_messages=True)
    thread, item = delivered(desk)
    page = visit(cast.reviewer, f"/items/{item.pk}/")

    follow(page, "Send a message…")
    expect(page.get_by_role("region", name="last message")).to_contain_text("Shall I file it?")
    page.get_by_label("Your message").fill("Yes,\nunder Tax")
    assert not faults_of(page, "message")
    page.get_by_role("button", name="Send the message").dblclick()

    expect(page.locator("#run-status")).to_contain_text("Finished")
    expect(page.locator("#main")).to_contain_text("Turn 2 is done")
    expect(page.get_by_role("link", name="Send a message…")).to_be_visible()
    assert desk.agent.answers(thread) == ["yes", ["human", "Yes,\nunder Tax"]]


def test_an_admin_starts_rewinds_and_deletes_without_javascript(open_desk, cast, visit):
    desk = open_desk("ask")
    page = visit(cast.admin, url(desk, "threads"), java_script_enabled=False)

    follow(page, "Start a run")
    page.get_by_label("Input, as JSON").fill('{"payload": "Pay?"')
    confirm(page, "Start the run")
    expect(page.get_by_label("Input, as JSON")).to_have_value('{"payload": "Pay?"')
    page.get_by_label("Input, as JSON").fill('{"payload": "Pay?"}')
    confirm(page, "Start the run")
    expect(page.locator("#toasts")).to_contain_text("Started")
    thread = page.url.split("/")[-2]
    desk.agent.wait(thread)
    desk.agent.answer(thread, "yes")

    page.reload()
    follow(page, "Rewind to here")
    confirm(page, "Rewind and ask again")
    expect(page.locator("#toasts")).to_contain_text("Rewound")
    desk.agent.wait(thread)
    desk.sync()
    follow(page, "Threads of")
    follow(page, "Interrupted")
    follow(page, "Pay?")
    expect(page.locator(".checkpoints > li")).to_contain_text(
        ["Asked again", "Earlier branch", "Branches here", "Input"]
    )
    expect(page.locator(".tree-dot.paused")).to_have_count(2)

    follow(page, "Delete…")
    confirm(page, "Delete the thread")
    expect(page.get_by_role("heading", name="No threads yet")).to_be_visible()
    assert desk.agent.answers(thread) == ["yes"]
