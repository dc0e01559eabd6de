import pytest

from reviewqueue.fields import ValueForm
from reviewqueue.questions.model import Missing
from tests.fields.pages import Editing, Page

NEEDS_TEXT = {"properties": {"why": {"type": "string"}}, "required": ["why"]}


@pytest.mark.parametrize("posted", [None, {}, {"p1-f-0": "2", "reshape": "p1-f-1:add"}])
def test_a_post_without_its_fields_leaves_a_form_alone(posted):
    form = ValueForm("p", initial={"n": 1, "to": ["a"], "ok": True}, posted=posted)
    assert (form.changed, form.is_valid) == (False, True)
    assert form.value == {"n": 1, "to": ["a"], "ok": True}


def test_nothing_given_is_missing():
    form = ValueForm("p", schema={"type": "string"}, posted={"p-f": ""})
    assert (form.value, form.changed, form.is_valid) == (Missing.VALUE, False, False)


def test_an_unanswered_field_is_pointed_out_only_once_the_form_is_checked():
    form = ValueForm("p", schema=NEEDS_TEXT, posted={"p-f-0": ""})
    assert Page(form.html).said_about("why") == ""
    assert not form.is_valid
    assert Page(form.html).said_about("why") == "Fill this in."


@pytest.mark.parametrize(
    ("path", "label"),
    [
        (("lines", 0, "units"), "units"),
        (("lines", 0, "units", "deeper"), "units"),
        (("lines", 0, "absent"), "lines 1"),
        (("lines", 1), "lines"),
        (("absent",), "Value"),
        ((), "Value"),
    ],
)
def test_an_added_error_lands_on_the_nearest_field(path, label):
    editing = Editing({"lines": [{"sku": "gone"}, {"units": 2}]})
    editing.post(press="Remove lines 1")
    form = editing.post()
    form.add_error(path, "Too <b>few</b>.")
    assert not form.is_valid
    assert editing.page.said_about(label) == "Too <b>few</b>."


@pytest.mark.parametrize("posted", [{"p-f-0": "0,x"}, {"p-f-1": "99"}, {"p-f-2": "-1"}])
def test_a_damaged_post_gives_no_value(posted):
    form = ValueForm("p", initial={"list": [1], "flag": True, "any": None}, posted=posted)
    assert (form.value, form.changed, form.is_valid) == (Missing.VALUE, True, False)


def test_a_post_cannot_grow_a_form_without_limit():
    posted = {"p-f": ",".join(map(str, range(100_000)))}
    form = ValueForm("p", schema={"items": {"default": 1}}, initial=[], posted=posted)
    assert form.value is Missing.VALUE
