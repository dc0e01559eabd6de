"""An admin's mistakes are shown before they are saved."""

from playwright.sync_api import expect

from reviewqueue.models import Item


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
