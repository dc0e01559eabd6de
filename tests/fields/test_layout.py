import pytest

from reviewqueue.fields.layout import BUDGET
from reviewqueue.fields.text import MAX_EDITABLE
from tests.fields.examples import Order
from tests.fields.pages import Editing, exactly


def controls(editing):
    return sum(not name.endswith("-labels") for name in editing.page.submit())


def test_labels_are_titles_or_keys_and_never_a_shared_class_name():
    page = Editing(schema=Order.model_json_schema()).page
    assert page.said_about("Customer") == "As it appears on the invoice."
    assert page.field("billing")["role"] == "group"


def test_all_of_and_local_references_are_followed():
    schema = {
        "allOf": [{"$ref": "#/definitions/a~1b"}, {"properties": {"y": {"type": "boolean"}}}],
        "required": ["x", "y"],
        "definitions": {
            "a/b": {"properties": {"x": {"allOf": [{"$ref": "#/definitions/n"}], "title": "N"}}},
            "n": {"type": "integer"},
        },
    }
    assert Editing(schema=schema).sends({"N": "3", "y": "Yes"}) == {"x": 3, "y": True}


def test_only_the_field_past_the_budget_becomes_json():
    rows = [{"n": n} for n in range(BUDGET)]
    editing = Editing({"rows": rows, "amount": 1})
    assert controls(editing) == 2
    assert editing.sends({"amount": "2"}) == {"rows": rows, "amount": 2}
    assert editing.sends({"rows": "[]"}) == {"rows": [], "amount": 2}


def test_text_too_long_to_post_is_kept_beside_the_fields_that_can_be_edited():
    scan = "A" * (MAX_EDITABLE + 1)
    editing = Editing({"scan": scan, "amount": 1})
    assert controls(editing) == 1
    assert editing.sends({"amount": "2"}) == {"scan": scan, "amount": 2}


def test_what_is_too_deep_becomes_json():
    value = "core"
    for _ in range(99):
        value = {"in": value}
    editing = Editing(value)
    assert len(editing.page.all("textarea")) == 1
    assert editing.sends() == value


def doubling(keyword):
    levels = {str(n): {keyword: [{"$ref": f"#/$defs/{n + 1}"}] * 20} for n in range(60)}
    return {"$ref": "#/$defs/0", "$defs": {**levels, "8": {"type": "string"}}}


ENDLESS = {str(n): {"$ref": "#"} for n in range(200)}
HOSTILE = {
    "itself": {"$ref": "#"},
    "remote": {"$ref": "https://example.com/schema.json"},
    "dangling": {"$ref": "#/anyOf/9/x", "anyOf": [3]},
    "allOf bomb": doubling("allOf"),
    "anyOf bomb": doubling("anyOf"),
    "required for ever": {"properties": ENDLESS, "required": list(ENDLESS)},
    "rows for ever": {"items": {"$ref": "#"}, "minItems": 10**12},
    "huge enum": {"properties": {"a": {"enum": list(range(100_000))}}},
    "wrong types": {"type": 5, "properties": [], "required": {}, "enum": 1, "title": [], "$ref": 0},
}


@pytest.mark.parametrize("schema", HOSTILE.values(), ids=HOSTILE)
def test_a_hostile_schema_gives_a_bounded_form_that_keeps_the_value(schema):
    assert 0 < controls(Editing(schema=schema)) <= BUDGET + 1
    value = {"a": [1.0, "x"]}
    assert exactly(Editing(value, schema).sends()) == exactly(value)
