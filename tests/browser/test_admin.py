"""An admin's first hour, in Chromium, against a real LangGraph server."""

import pytest
from playwright.sync_api import expect

from reviewqueue.core.secrets import Credentials
from reviewqueue.inboxes import members
from reviewqueue.models import Decision, Inbox
from tests.inboxes import saved
from tests.rig.cast import PASSWORD
from tests.rig.desk import WAIT_SECONDS, eventually

WAIT = {"timeout": WAIT_SECONDS * 1000}


@pytest.fixture
def admin(site, cast, new_page):
    page = new_page(base_url=site)
    page.goto("/inboxes/")
    page.get_by_label("User name").fill("admin")
    page.get_by_label("Password").fill(PASSWORD)
    press(page, "Sign in")
    page.wait_for_url("**/inboxes/")
    return page


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def shows(page, text):
    expect(page.get_by_text(text).first).to_be_visible(**WAIT)


def test_an_admin_checks_and_registers_an_inbox_and_its_question_arrives(admin, deployment, worker):
    agent = deployment.assistant("ask")
    agent.pause({"payload": "Ship the crate?"})

    admin.get_by_role("link", name="Add an inbox").click()
    admin.get_by_label("Deployment URL").fill(f" {deployment.url.removeprefix('http://')}/ ")
    admin.get_by_label("Graph or assistant id").fill("misspelt")
    admin.get_by_label("API key").fill("s3cret")
    press(admin, "Check connection")
    shows(admin, "no graph or assistant “misspelt”")
    admin.get_by_label("Graph or assistant id").fill(agent.id)
    press(admin, "Check connection")
    shows(admin, "Connected.")
    admin.get_by_label("Name", exact=True).fill("Shipping")
    admin.get_by_label("reviewer-1").check()
    press(admin, "Add inbox")

    shows(admin, "Ship the crate?")
    inbox = Inbox.objects.get()
    assert (inbox.url, inbox.graph, inbox.undo_seconds) == (deployment.url, agent.id, 3)
    assert (Credentials.of(inbox).api_key, members.names(inbox)) == ("s3cret", ["reviewer-1"])


def test_a_new_user_follows_their_link_and_is_signed_in(admin, new_page):
    admin.get_by_role("link", name="Users").click()
    admin.get_by_label("User name").fill("reviewer-3")
    press(admin, "Add user")
    link = admin.locator(".secret").inner_text()

    theirs = new_page()
    theirs.goto(link)
    theirs.get_by_label("New password").fill(PASSWORD)
    theirs.get_by_label("The same again").fill(PASSWORD)
    press(theirs, "Save and sign in")

    shows(theirs, "You are in no inbox yet")
    shows(theirs, "reviewer-3")
    theirs.goto(link)
    shows(theirs, "This link has been used")


def test_a_rule_taught_from_a_preset_sends_the_value_that_it_showed(admin, open_desk):
    desk = open_desk("ask", undo_seconds=0)
    thread = desk.pause({"payload": {"question": "Ship the crate?", "weight": 40}})

    admin.goto(f"/items/{desk.item(thread).pk}/")
    admin.get_by_role("link", name="Teach the inbox this question").click()
    admin.get_by_role("link", name="True or false under a key").click()
    admin.locator("[name=s-key]").fill("ship")
    expect(admin.locator(".outcomes dd").last).to_contain_text('"ship": false', **WAIT)
    press(admin, "Save rule")
    admin.get_by_role("button", name="Reject").click()

    eventually(Decision.objects.exists, "the decision")
    desk.deliver()
    assert desk.agent.answers(thread) == [{"ship": False}]


def test_inboxes_are_imported_with_the_key_and_an_old_link_opens_its_question(admin, open_desk):
    desk = open_desk("ask")
    thread = desk.pause({"payload": "Ship the crate?"})
    here = saved.LOCAL | {"deploymentUrl": desk.inbox.url, "graphId": desk.inbox.graph}

    admin.get_by_role("link", name="Import from Agent Inbox").click()
    admin.get_by_label("Paste them here").fill(saved.dump(here, saved.HOSTED))
    press(admin, "Continue")
    admin.get_by_label("Give it the key: Café").check()
    press(admin, "Import")
    shows(admin, "Added 1 inbox.")
    link = f"/?agent_inbox={here['id']}&inbox=interrupted&offset=0&limit=10"
    admin.goto(f"{link}&view_state_thread_id={thread}")

    assert admin.url.endswith(f"/items/{desk.item(thread).pk}/")
    keys = [Credentials.of(inbox).api_key for inbox in Inbox.objects.order_by("pk")]
    assert keys == ["", saved.KEY]
