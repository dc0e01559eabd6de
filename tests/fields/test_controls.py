import pytest

from reviewqueue.questions.model import Missing
from tests.fields.pages import Editing, exactly


def one(schema, value=Missing.VALUE, *, required=True):
    """A form with the one field "x"."""
    wrapped = {"properties": {"x": schema}, "required": ["x"] if required else []}
    return Editing(Missing.VALUE if value is Missing.VALUE else {"x": value}, wrapped)


@pytest.mark.parametrize(
    ("original", "typed", "sent"),
    [
        ("007", "008", "008"),
        ("word", "", ""),
        ("two words", " ", " "),
        (5, "1 200", 1200),
        (5, "5,5", 5.5),
        (1.0, "2", 2.0),
        (2**70, str(2**70 + 1), 2**70 + 1),
        (True, "No", False),
        ("a\r\nb", "a\nb\nc", "a\r\nb\r\nc"),
        ("a\rb", "a\nc", "a\rc"),
        ("a b", "a\nb", "a\nb"),
        ("a\r\nb\nc\r\nd\ne", "a\nb\nC\nd\ne", "a\r\nb\nC\r\nd\ne"),
        ("a\rb\nc", "a\n\nc", "a\n\nc"),
        ("a\0b", '"a\\u0000c"', "a\0c"),
    ],
)
def test_an_edit_keeps_the_type_and_the_line_endings(original, typed, sent):
    editing = Editing({"x": original, "other": 1e22})
    assert exactly(editing.sends({"x": typed})) == exactly({"x": sent, "other": 1e22})
    assert editing.form.changed


def test_what_was_typed_stays_beside_its_error():
    editing = Editing({"amount": 5, "memo": "for the rent"})
    assert "1234 or 1.234" in editing.refusal("amount", {"amount": "1,234", "memo": "\nnew"})
    assert editing.form.changed
    assert editing.page.field("amount")["value"] == "1,234"
    assert editing.sends({"amount": "1234"}) == {"amount": 1234, "memo": "\nnew"}


def test_a_schemas_integer_stays_whole():
    assert "whole number" in one({"type": "integer"}, 3).refusal("x", {"x": "3.5"})


def test_emptying_a_number_does_not_drop_its_key():
    editing = one({"type": "integer"}, 3, required=False)
    assert editing.refusal("x", {"x": ""}) == "Enter a number."


def test_a_required_boolean_starts_unanswered():
    editing = one({"type": "boolean"})
    assert editing.refusal("x") == "Choose Yes or No."
    assert exactly(editing.sends({"x": "No"})) == '{"x": false}'


def test_a_constant_is_filled_in_but_consent_is_not():
    assert one({"const": "v2"}).sends() == {"x": "v2"}
    assert one({"const": "v2"}, required=False).sends() == {}
    assert one({"const": True}).refusal("x") == "Choose Yes."


def test_options_that_look_alike_are_told_apart():
    editing = one({"enum": [1, "1", True, "Yes", None, ""]})
    labels = ["Choose…", "1", '"1"', "true", '"Yes"', "None", '""']
    assert list(editing.page.options("x")) == labels
    assert editing.refusal("x") == "Choose one."
    assert editing.sends({"x": '"1"'}) == {"x": "1"}


def test_titled_constants_are_one_pick():
    schema = {"oneOf": [{"const": "s", "title": "Small"}, {"const": "l", "title": "Large"}]}
    assert one(schema).sends({"x": "Large"}) == {"x": "l"}


def test_a_value_outside_its_enum_is_kept_and_pointed_out():
    editing = one({"enum": ["a", "b"]}, "c")
    assert "not one of those" in editing.page.said_about("x")
    assert editing.sends() == {"x": "c"}
    assert editing.sends({"x": "a"}) == {"x": "a"}


@pytest.mark.parametrize(
    ("schema", "value", "is_date"),
    [
        ({"type": "string", "format": "date"}, "2030-01-31", True),
        ({"type": "string", "format": "date"}, "2030-02-30", False),
        ({"type": "string", "format": "date"}, "20300131", False),
        ({"type": "string", "format": "date-time"}, "2030-01-31T09:00:00+02:00", False),
        ({"type": "string"}, "2030-01-31", False),
    ],
)
def test_a_date_control_needs_the_schema_and_a_value_that_fits(schema, value, is_date):
    editing = one(schema, value)
    assert (editing.page.field("x").get("type") == "date") is is_date
    assert editing.sends({"x": "2031-05-06"}) == {"x": "2031-05-06"}


@pytest.mark.parametrize(("types", "required"), [("string", False), (["string", "null"], True)])
def test_an_impossible_date_is_not_taken_for_no_date(types, required):
    editing = one({"type": types, "format": "date"}, required=required)
    assert editing.page.field("x")["type"] == "text"  # A date picker would post it as blank.
    assert "year, month and day" in editing.refusal("x", {"x": "2030-02-31"})


@pytest.mark.parametrize(
    "schema", [{"type": ["integer", "null"]}, {"anyOf": [{"type": "integer"}, {"type": "null"}]}]
)
def test_an_empty_nullable_field_is_null(schema):
    assert one(schema, 4).sends({"x": ""}) == {"x": None}
    assert one(schema, None).sends({"x": "4"}) == {"x": 4}


def test_a_default_is_filled_in_only_without_an_initial_value():
    schema = {"properties": {"x": {"type": "integer", "default": 5}, "y": {"type": "string"}}}
    assert Editing(schema=schema).sends() == {"x": 5}
    assert Editing({}, schema).sends() == {}
    assert Editing({}, schema).sends({"y": "given"}) == {"y": "given"}


def test_invisible_characters_are_named_beside_the_field():
    page = Editing({"to": "pay\u200b\u202eee", "cc": "plain", "a\u202eb": 1}).page
    assert "U+200B, U+202E" in page.said_about("to")
    assert page.said_about("cc") == ""
    assert all("\u202e" not in label["text"] for label in page.all("label"))


@pytest.mark.parametrize(
    ("typed", "why"),
    [
        ("{", "not valid JSON"),
        ('{"a": 1, "a": 2}', "appears twice"),
        ('{"a": 0.12345678901234567890}', "cannot be sent exactly"),
        ('{"a": 1e-99999999999999999999999}', "cannot be sent exactly"),
        ("[]", "must be a JSON object"),
    ],
)
def test_the_json_editor_checks_what_it_is_given(typed, why):
    editing = one({"type": "object"}, {})
    assert why in editing.refusal("x", {"x": typed})
    assert editing.sends({"x": '{"a": 1.0}'}) == {"x": {"a": 1.0}}
