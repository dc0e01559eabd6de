"""Search, the action filter and saved views."""

import pytest
from playwright.sync_api import expect

from reviewqueue.models import PendingItem, SavedView, Words
from reviewqueue.policies import updating
from tests.browser.inspection import faults_of
from tests.rig.cast import add_inbox, as_after_an_upgrade, human_interrupt


def found(cast, **query):
    return len(cast.reviewer.client().get("/", {"inbox": "all", **query}).context["rows"])


@pytest.mark.parametrize(
    ("stored", "typed", "count"),
    [
        ("€1,240.00", "1240", 1),
        ("€1,240.00", "1,240", 1),
        ("1.240.000,50 kr", "1240000", 1),
        ("1\u202f240 €", "1240", 1),
        ("12,34,567", "1234567", 1),
        (1240, "1,240", 1),
        ("ZZ-455", "ZZ455", 1),
        ("ZZ455", "zz-455", 1),
        ("€1,240.00", "12400", 0),
        ([1, 240], "1240", 0),
    ],
)
def test_amounts_and_codes_are_found_however_they_are_separated(
    cast, make_item, stored, typed, count
):
    make_item(human_interrupt(args={"ref": stored}))
    assert found(cast, q=f"ref {typed}") == count


def test_words_that_an_earlier_release_chose_are_chosen_afresh(cast, make_item):
    item = make_item(human_interrupt(args={"ref": "ZZ-455"}))
    Words.objects.update(text="pay ref zz 455")
    as_after_an_upgrade(item)

    updating.catch_up()

    assert (found(cast, q="zz455"), PendingItem.objects.count()) == (1, 0)


@pytest.mark.parametrize(
    ("typed", "count"), [("send_email", 1), ("Send Email", 1), ("EMAIL", 2), ("fax", 0)]
)
def test_the_action_filter_takes_a_name_as_people_type_it(cast, make_item, typed, count):
    for name in ("send_email", "send_email_later", "pay"):
        make_item(human_interrupt(name))
    assert found(cast, action=typed) == count


def test_the_menu_suggests_every_action_that_one_may_see(cast, make_item, visit):
    hidden = add_inbox("hidden", "https://other.invalid")
    hidden.memberships.all().delete()
    make_item(human_interrupt("secret"), inbox=hidden)
    for name in ("pay", "refund"):
        make_item(human_interrupt(name))
    page = visit(cast.reviewer, "/?inbox=all&action=pay")

    page.get_by_label("Filter and sort").click()

    options = page.locator("#actions option")
    expect(options).to_have_count(2)
    assert [each.get_attribute("value") for each in options.all()] == ["pay", "refund"]


def test_a_saved_view_is_renamed_and_never_replaces_another(cast, inbox, visit, browser_problems):
    cast.reviewer.client().post("/views/?inbox=all&q=rent", {"name": "Rent"})
    cast.reviewer.client().post("/views/?inbox=all&q=fuel", {"name": "Fule"})
    page = visit(cast.reviewer, "/?inbox=all&q=fuel")
    page.get_by_text("Rename view").click()

    def save(name):
        page.get_by_label("Name").fill(name)
        page.get_by_role("button", name="Save", exact=True).click()

    save("Rent")
    expect(page.locator("#alerts")).to_contain_text("another view named “Rent”")
    assert not faults_of(page, "rename-view")
    save("Fuel")

    expect(page.get_by_role("link", name="Fuel")).to_have_attribute("aria-current", "true")
    assert [view.name for view in SavedView.objects.all()] == ["Fuel", "Rent"]
    assert all("409" in each for each in browser_problems)
    browser_problems.clear()
