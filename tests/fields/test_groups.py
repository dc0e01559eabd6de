from tests.fields.examples import Order, Step
from tests.fields.pages import Editing, exactly

ORDER = {
    "customer": "Example Ltd",
    "total": 10.0,
    "approved": False,
    "due": "2030-01-31",
    "payment": {"method": "transfer", "iban": "XX00 1234"},
    "billing": {"street": "1 Example Road"},
}


def test_rows_come_and_go_while_the_others_keep_their_values():
    editing = Editing({"to": ["a\r\nb", "drop", 1.0], "memo": "old"})
    editing.post({"memo": "new"}, press="Remove to 2")
    editing.post(press="Add to to")
    assert "autofocus" in editing.page.field("to 3")
    assert editing.refusal("to 3") == "Enter a number."
    sent = editing.sends({"to 3": "7"})
    assert exactly(sent) == exactly({"to": ["a\r\nb", 1.0, 7.0], "memo": "new"})


def test_adding_a_row_and_removing_it_is_no_change():
    editing = Editing({"to": ["a"]})
    assert editing.post(press="Add to to").changed
    assert not editing.post(press="Remove to 2").changed


def test_a_new_row_without_a_schema_has_the_fields_of_the_last():
    editing = Editing({"lines": [{"sku": "A", "units": 1}]})
    editing.post(press="Remove lines 1")
    assert editing.sends() == {"lines": []}
    editing.post(press="Add to lines")
    assert editing.sends({"sku": "9", "units": "9"}) == {"lines": [{"sku": "9", "units": 9}]}


def test_a_tuple_has_its_rows_and_no_buttons():
    schema = {"prefixItems": [{"type": "integer"}, {"type": "string"}], "maxItems": 2}
    editing = Editing(schema=schema)
    assert editing.page.all("button", name="reshape") == []
    assert editing.sends({"Value 1": "1", "Value 2": "1"}) == [1, "1"]


def test_a_tagged_union_opens_on_its_value_and_can_switch_and_come_back():
    editing = Editing(ORDER, Order.model_json_schema())
    assert editing.page.field("Iban")["text"].strip() == "XX00 1234"
    editing.post(press="card")
    assert editing.sends({"Last Digits": "0042"}) == {
        **ORDER,
        "payment": {"method": "card", "last_digits": "0042"},
    }
    editing.post(press="transfer")
    assert exactly(editing.sends()) == exactly(ORDER)
    assert not editing.form.changed


def test_a_new_union_starts_on_no_variant():
    assert Editing(schema=Order.model_json_schema()).refusal("Payment") == "Choose one."


def test_a_recursive_schema_opens_a_level_at_a_time():
    editing = Editing(schema=Step.model_json_schema())
    editing.post({"Name": "first"}, press="Step")
    _, inner = editing.page.all("textarea")
    assert editing.post_named({inner["name"]: "second"}).value == {
        "name": "first",
        "then": {"name": "second", "then": None, "branches": []},
        "branches": [],
    }


def test_null_without_a_schema_becomes_the_type_that_the_reviewer_picks():
    editing = Editing({"limit": None})
    editing.post(press="Number")
    (box,) = editing.page.all("input", type="text")
    assert editing.post_named({box["name"]: "10"}).value == {"limit": 10}


def test_a_value_against_its_schema_is_kept_and_can_be_put_right():
    editing = Editing({"n": "007", "extra": 1}, {"properties": {"n": {"type": "integer"}}})
    assert editing.sends() == {"n": "007", "extra": 1}
    editing.post(press="Whole number")
    (box, _) = editing.page.all("input", type="text")
    assert editing.post_named({box["name"]: "7"}).value == {"n": 7, "extra": 1}
