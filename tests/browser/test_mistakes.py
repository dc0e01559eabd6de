"""An admin's mistakes are shown before they are saved."""

from playwright.sync_api import expect

from reviewqueue.core.access import OPERATOR
from reviewqueue.core.secrets import Credentials
from reviewqueue.models import Inbox, Item
from reviewqueue.policies import actions as policies


def test_teaching_shows_which_of_a_nodes_questions_the_rule_takes(cast, visit, make_item):
    refund = make_item("Please confirm the refund.")
    make_item("Please enter the postcode.")
    page = visit(cast.admin, f"/items/{refund.pk}/teach/?preset=typed_options")
    matched = page.get_by_role("list", name="Items that match")
    words = page.get_by_label("Only when the question contains")

    page.get_by_label("Options", exact=True).fill("in full\nin part")
    expect(page.get_by_role("list", name="Items that do not match")).to_contain_text("postcode")
    default = words.input_value()
    words.fill("Please")
    expect(matched).to_contain_text("postcode")
    words.fill(default)
    page.get_by_role("button", name="Save rule").click()

    expect(page.get_by_role("button", name="in part")).to_be_visible()
    assert [item.dialect == "rule" for item in Item.objects.order_by("pk")] == [True, False]


def test_an_unknown_name_in_a_condition_is_named_as_it_is_typed(cast, visit, inbox):
    page = visit(cast.admin, "/inboxes/payments/policies/new/")

    page.locator("details:has([name=when]) > summary").click()
    page.get_by_label("CEL expression").fill("colour == 'red'")

    expect(page.get_by_role("region", name="Preview")).to_contain_text("unknown name “colour”")


def test_adding_an_inbox_that_takes_questions_asks_first(cast, visit, inbox, make_item):
    policies.save(OPERATOR, inbox, {"name": "Two people", "approvals": 2})
    item = make_item()
    for _ in range(2):
        make_item(graph="refund")
    page = visit(cast.admin, "/inboxes/new/")
    page.get_by_label("Name", exact=True).fill("Narrow")
    page.get_by_label("Deployment URL").fill(inbox.url)
    page.get_by_label("Graph or assistant id").fill("refund")
    page.get_by_label("API key").fill("s3cret")
    asked = page.locator("#inbox-form").get_by_role("alert")

    page.get_by_role("button", name="Add inbox").dblclick()
    expect(asked).to_contain_text("2 waiting items of “Payments” will move")
    expect(asked).to_contain_text("“Two people” will stop applying")
    page.get_by_label("Graph or assistant id").fill("pay")
    page.get_by_role("button", name="Add it anyway").click()
    expect(asked).to_contain_text("1 waiting item of “Payments” will move")
    assert Inbox.objects.count() == 1
    page.get_by_role("button", name="Add it anyway").click()

    expect(page.get_by_text("Added Narrow.")).to_be_visible()
    item.refresh_from_db()
    assert (item.inbox.name, Credentials.of(item.inbox).api_key) == ("Narrow", "s3cret")


def test_saving_a_misspelt_graph_asks_first(cast, visit, deployment):
    page = visit(cast.admin, "/inboxes/new/")
    page.set_viewport_size({"width": 390, "height": 700})
    page.get_by_label("Name", exact=True).fill("Asks")
    page.get_by_label("Deployment URL").fill(deployment.url)
    page.get_by_label("Graph or assistant id").fill("aks")

    page.get_by_role("button", name="Add inbox").click()

    expect(page.get_by_text("no graph or assistant “aks”")).to_be_in_viewport()
    assert not Inbox.objects.exists()
