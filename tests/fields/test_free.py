import pytest

from reviewqueue.fields import FreeForm
from reviewqueue.questions.model import Missing
from tests.fields.pages import Page, exactly

SUGGESTIONS = ["007", 7, None, {"label": "Ship", "id": 1.0}]


def answer(typed, suggestions=SUGGESTIONS):
    posted = Page(FreeForm("p", suggestions=suggestions).html).submit(typed)
    return FreeForm("p", suggestions=suggestions, posted=posted)


@pytest.mark.parametrize(
    ("typed", "sent"),
    [
        ({"Answer": "Text", "Answer (Text)": "true\n007"}, "true\n007"),
        ({"Answer": "Number", "Answer (Number)": "12,5", "Answer (JSON)": "{"}, 12.5),
        ({"Answer": "True or false", "Answer (True or false)": "false"}, False),
        ({"Answer": "JSON", "Answer (JSON)": '{"b": 1.0, "a": null}'}, {"b": 1.0, "a": None}),
        ({"Answer": "JSON", "Answer (JSON)": "null"}, None),
        ({"Answer": '007 "007"', "Answer (Text)": "left over"}, "007"),
        ({"Answer": "7"}, 7),
        ({"Answer": "null"}, None),
        ({"Answer": 'Ship {"label": "Ship", "id": 1.0}'}, SUGGESTIONS[3]),
    ],
)
def test_only_the_chosen_kind_or_suggestion_is_sent(typed, sent):
    form = answer(typed)
    assert form.is_valid
    assert form.changed
    assert exactly(form.value) == exactly(sent)


@pytest.mark.parametrize("suggestions", [[], SUGGESTIONS])
def test_an_untouched_form_has_nothing_to_send(suggestions):
    form = answer({}, suggestions)
    assert (form.value, form.changed, form.is_valid) == (Missing.VALUE, False, False)
    assert Page(form.html).all(**{"aria-invalid": "true"})


@pytest.mark.parametrize("kind", ["Text", "Number", "True or false", "JSON"])
def test_an_empty_answer_is_an_error_beside_its_field(kind):
    form = answer({"Answer": kind, "Answer (Text)": " \n"})
    assert not form.is_valid
    assert Page(form.html).field(f"Answer ({kind})")["aria-invalid"] == "true"


def test_an_added_error_is_shown_and_the_choice_stays():
    form = answer({"Answer": "7"})
    form.add_error(("deep", 1), "Not that one.")
    page = Page(form.html)
    assert not form.is_valid
    assert page.said_about("Answer") == "Not that one."
    assert "checked" in page.options("Answer")["7"]
