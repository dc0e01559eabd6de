"""Whatever the value and the schema, an untouched form gives the value back."""

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from reviewqueue.fields.shapes import TYPES
from reviewqueue.questions.model import Missing
from tests.fields.examples import AWKWARD, Assorted, Order, Step
from tests.fields.pages import Editing, exactly

seeded = settings(
    derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)

awkward = st.sampled_from([text for text in AWKWARD.values() if isinstance(text, str)])
texts = st.text() | awkward | st.text("\r\n a<&") | st.dates().map(str)
keys = st.sampled_from("abc") | texts
scalars = (
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False)
) | texts
values = st.recursive(
    scalars,
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(keys, inner, max_size=4),
    max_leaves=12,
)
types = st.sampled_from(TYPES)
plain_schemas = st.one_of(
    st.fixed_dictionaries(
        {"type": types | st.lists(types, max_size=3)},
        optional={"format": st.just("date"), "default": values, "title": texts},
    ),
    st.fixed_dictionaries({"enum": st.lists(values, max_size=6)}, optional={"default": values}),
    st.fixed_dictionaries({"const": values}, optional={"description": texts}),
    st.fixed_dictionaries({"$ref": st.sampled_from(["#", "#/properties/a", "#/items"])}),
    values,
)
schemas = st.recursive(
    plain_schemas,
    lambda inner: st.one_of(
        st.fixed_dictionaries(
            {"properties": st.dictionaries(keys, inner, max_size=3)},
            optional={"required": st.lists(keys, max_size=3), "additionalProperties": inner},
        ),
        st.fixed_dictionaries({"items": inner}, optional={"minItems": st.integers(0, 2)}),
        st.dictionaries(
            st.sampled_from(["anyOf", "oneOf", "allOf", "prefixItems"]),
            st.lists(inner, max_size=3),
            min_size=1,
            max_size=2,
        ),
    ),
    max_leaves=8,
)
OWN_TAGS = {"button", "div", "input", "label", "li", "ol", "option", "p", "path", "select"}
OWN_TAGS |= {"span", "svg", "textarea"}


def assert_sound(page):
    assert {element["tag"] for element in page.elements} <= OWN_TAGS
    ids = [element["id"] for element in page.elements if "id" in element]
    assert len(ids) == len(set(ids))
    assert all(set(name.removesuffix("labels")) <= set("pf-0123456789") for name in page.submit())
    for element in page.elements:
        is_shown = element.get("type") != "hidden" and "aria-hidden" not in element
        if element["tag"] in ("input", "select", "textarea") and is_shown:
            assert page.name_of(element).strip()


def assert_round_trip(value, schema):
    editing = Editing(value, schema)
    assert_sound(editing.page)
    assert exactly(editing.sends()) == exactly(value)
    assert not editing.form.changed


@seeded
@given(values)
@example(AWKWARD)
def test_without_a_schema(value):
    assert_round_trip(value, None)


@settings(seeded, max_examples=200)
@given(values, schemas)
def test_with_any_schema(value, schema):
    assert_round_trip(value, schema)
    assert_round_trip({"a": value}, {"properties": {"a": schema, "b": schema}, "required": ["b"]})


@pytest.mark.parametrize("model", [Order, Step, Assorted])
@settings(seeded, max_examples=30)
@given(data=st.data())
def test_with_a_pydantic_schema(model, data):
    schema = model.model_json_schema()
    wrong = st.dictionaries(st.sampled_from(list(model.model_fields)), values)
    assert_round_trip(data.draw(INSTANCES[model]).model_dump(mode="json"), schema)
    assert_round_trip(data.draw(wrong), schema)


finite = st.floats(allow_nan=False, allow_infinity=False)
INSTANCES = {
    Order: st.builds(Order, total=finite, lines=..., tags=..., shipping=..., note=...),
    Step: st.recursive(
        st.builds(Step),
        lambda inner: st.builds(Step, then=inner, branches=st.lists(inner, max_size=2)),
        max_leaves=6,
    ),
    Assorted: st.builds(Assorted, scores=st.dictionaries(st.text(), finite)),
}


@seeded
@given(values | st.just(Missing.VALUE), schemas, st.lists(st.integers(0, 50), max_size=4))
def test_the_page_after_any_buttons_sends_what_the_server_held(value, schema, presses):
    editing = Editing(value, schema)
    for press in presses:
        if buttons := editing.page.all("button", name="reshape"):
            editing.post_named({"reshape": buttons[press % len(buttons)]["value"]})
    assert_sound(editing.page)
    held = editing.form.value
    assert repr(editing.post().value) == repr(held)
