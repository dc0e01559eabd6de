"""A second tab, a double click and a reload on an admin's forms, in Chromium."""

import json
import os
import shutil
import subprocess

import pytest
from playwright.sync_api import expect

from inbox.accounts.models import Token
from reviewqueue.core.access import OPERATOR
from reviewqueue.inboxes import actions, members
from reviewqueue.models import Absence, Inbox
from tests.browser.inspection import faults_of
from tests.rig.policies import add_policy


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def test_a_rename_in_an_old_tab_does_not_bring_a_member_back(inbox, cast, visit):
    page = visit(cast.admin, "/inboxes/payments/")
    members.remove(OPERATOR, inbox, "reviewer-2")
    page.get_by_label("Name", exact=True).fill("Renamed")

    button(page, "Save").click()

    expect(page.get_by_text("Members: was")).to_be_in_viewport()
    expect(page.get_by_label("Name", exact=True)).to_have_value("Renamed")
    assert not faults_of(page, "stale-form")
    page.get_by_label("reviewer-2").uncheck()
    button(page, "Save").click()
    page.wait_for_url("**/inboxes/")
    assert (Inbox.objects.get().name, members.names(inbox)) == ("Renamed", ["reviewer-1"])


def test_back_puts_no_old_entry_into_a_current_form(inbox, cast, visit):
    page = visit(cast.admin, "/inboxes/payments/")
    page.get_by_label("outsider").check()
    button(page, "Save").click()
    page.wait_for_url("**/inboxes/")
    members.remove(OPERATOR, inbox, "outsider")

    page.go_back()
    button(page, "Save").click()

    page.wait_for_url("**/inboxes/")
    assert members.names(inbox) == ["reviewer-1", "reviewer-2"]


def test_a_double_click_shows_one_token_and_a_reload_makes_no_other(cast, visit):
    page = visit(cast.reviewer, "/account/")

    button(page, "Create token").dblclick()
    expect(page.locator(".secret")).to_contain_text("rvi_")
    page.reload()

    expect(page.get_by_text("The token was already shown")).to_be_visible()
    assert Token.objects.count() == 1


def test_a_policy_is_removed_only_by_the_second_page(inbox, cast, visit):
    policy = add_policy(inbox, approvals=2)
    page = visit(cast.admin, f"/inboxes/payments/policies/{policy.pk}/")

    page.get_by_role("link", name="Remove policy").click()

    expect(page.get_by_text("one reviewer can then decide alone")).to_be_visible()
    assert inbox.policies.exists()
    button(page, "Remove policy").dblclick()
    expect(page.get_by_text("No policies yet")).to_be_visible()


@pytest.mark.skipif(not shutil.which("curl"), reason="curl is not installed")
@pytest.mark.parametrize(("kind", "status"), [("push", "open"), ("ag_ui", "waiting")])
def test_the_request_on_an_inboxs_page_works_as_it_is_copied(kind, status, cast, visit, inbox):
    settings = actions.Settings(url=inbox.url if kind == "ag_ui" else None)
    actions.add(OPERATOR, "cargo", settings, kind)
    page = visit(cast.admin, "/inboxes/cargo/")
    button(page, "Create a token").click()
    token = page.locator(".notice .secret").inner_text()
    page.get_by_role("link", name="Done").click()

    command = page.locator("#connect [data-copy]").first.get_attribute("data-copy")
    environment = {"PATH": os.environ["PATH"], "INBOX_TOKEN": token}
    ran = subprocess.run(["sh", "-c", command], env=environment, capture_output=True, check=True)

    assert json.loads(ran.stdout)["status"] == status
    assert not faults_of(page, f"connect-{kind}")


def test_an_absence_is_typed_and_shown_by_the_readers_own_clock(inbox, cast, visit):
    page = visit(cast.reviewer, "/users/reviewer-1/absence/", timezone_id="Europe/Berlin")
    expect(page.get_by_label("Time zone")).to_have_value("Europe/Berlin")
    times = {"Away from": "2090-01-10T09:00", "Back at": "2090-07-10T09:00"}
    for label, typed in times.items():
        page.get_by_label(label).fill(typed)

    for name in ("Set as away", "Save"):  # Saving it as it is drawn moves nothing.
        with page.expect_navigation():
            button(page, name).click()
        for label, typed in times.items():
            expect(page.get_by_label(label)).to_have_value(typed)
        absence = Absence.objects.get()
        assert (absence.starts_at.hour, absence.ends_at.hour) == (8, 7)
