import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reviewqueue import questions
from reviewqueue.display import render_markdown
from reviewqueue.lib import jsontext
from reviewqueue.masking.detection import KINDS, Masking, Pattern
from reviewqueue.masking.masks import Masks
from reviewqueue.questions.model import Answer, InvalidAnswer, RawQuestion
from reviewqueue.questions.stored import question_to_json

EVERYTHING = Masking(KINDS, (Pattern("customer", r"cust_\d{4}"),))
VALUES = ["ops@example.com", "+91 98450 11223", "4111111111111111", "DE89370400440532013000"]
PIECES = [
    *VALUES,
    *("OPS@example.com", r"a\_b@example.com", "a%40example.com", "4111 1111 1111 1111"),
    *("cust_1234", "⟦email·1⟧", "⟦card·1.2⟧", "⟦", "⟧", "email·1", "&#10214;", r"\u27e6"),
    *("\\", r"\n", "%", "&", " ", " ", ".", "-", "@", "a", "7", "请", "…", "\ud800", "\0"),
]
texts = st.lists(st.sampled_from(PIECES), max_size=6).map("".join)
values = st.recursive(
    texts | st.sampled_from([4111111111111111, 4111111111111111.0, 5, 0.5, True, None]),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(texts, inner, max_size=3),
    max_leaves=8,
)


def stored(payload):
    """The payload as shown, and its masks as a later request has them."""
    text = jsontext.dump(payload)
    masks = Masks(EVERYTHING, payload=text)
    return masks.hide(payload), Masks(EVERYTHING, masks.dump(), text)


def asked(payload, schema=None):
    reading = questions.read(RawQuestion(payload, schema))
    _, masks = stored([payload, schema])
    return reading, masks.hide_question(reading.question), masks


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(values)
def test_restoring_what_was_hidden_gives_it_back_exactly(value):
    shown, masks = stored(value)

    [answer] = masks.restore([Answer("submit", value=shown)])

    assert jsontext.dump(answer.value) == jsontext.dump(value)
    assert masks.hide(value) == shown


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(texts, st.sampled_from(VALUES), texts)
def test_a_value_is_hidden_whatever_stands_around_it(before, value, after):
    text = f"{before}, {value}, {after}"

    shown, _ = stored({text: [text, json.dumps({"inner": text})]})

    assert f", {value}, " not in json.dumps(shown)


def test_a_value_keeps_its_number_however_it_is_written():
    shown, masks = stored(
        ["a@example.com b@example.com a@example.com", "4111 1111 1111 1111", 4111111111111111]
    )

    assert shown == ["⟦email·1⟧ ⟦email·2⟧ ⟦email·1⟧", "⟦card·1⟧", "⟦card·1.2⟧"]
    assert masks.cover("b@example.com c@example.com") == "⟦email·2⟧ ⟦email⟧"
    assert masks.hide("c@example.com") == "⟦email·3⟧"


def test_a_mask_copied_out_of_markdown_into_a_field_leaves_its_escapes_behind():
    shown, masks = stored(r"Write to first\_last@example.com")

    [answer] = masks.restore([Answer("edit", {"to": "⟦email·1⟧", "body": shown})])

    assert answer.args == {
        "to": "first_last@example.com",
        "body": r"Write to first\_last@example.com",
    }


def test_an_agents_text_cannot_pass_for_a_mask():
    shown, masks = stored(["⟦email·1⟧", "ops@example.com"])

    assert shown == ["⟦lookalike·1⟧", "⟦email·2⟧"]
    # As it is posted from a form that has been revealed.
    assert masks.restore([Answer("response", text="⟦email·1⟧")])[0].text == "⟦email·1⟧"


def test_masks_come_through_markdown_as_they_are():
    shown, _ = stored("**ops@example.com** [us](mailto:ops@example.com) [x](tel:+919845011223)")

    html = render_markdown(shown)

    assert (html.count("⟦email·1⟧"), html.count("⟦phone·1⟧")) == (2, 1)
    assert "href" not in html


@pytest.mark.parametrize(
    "damaged",
    [
        *("⟦email·1", "email·1⟧", "⟦ema", "email·1", "[EMAIL·1]", "⟦Email·1⟧", "⟦email· 1⟧"),
        *("⟦email·2⟧", "⟦email⟧", "x⟦email·1⟧", "⟦email·1⟧m", "⟦email·1⟧.uk", "⟦phone·1⟧4"),
        *("⟦email·1⟧⟦phone·1⟧", r"\u27e6email\u00b71\u27e7"),
    ],
)
def test_a_damaged_mask_is_refused_where_it_stands(damaged):
    _, masks = stored(VALUES)
    answers = [
        Answer(damaged, {"to": ["fine", damaged], damaged: 1}),
        Answer("submit", text=f"Use {damaged} please", value={"cc": damaged}),
    ]

    with pytest.raises(InvalidAnswer) as refused:
        masks.restore(answers)

    assert [(each.part, each.field, each.path) for each in refused.value.problems] == [
        (0, "choice", ()),
        (0, "args", ("to", 1)),
        (0, "args", (damaged,)),
        (1, "text", ()),
        (1, "value", ("cc",)),
    ]


def test_ordinary_text_is_not_refused():
    _, masks = stored(VALUES)
    typed = "Email 1 [card 2], 3·4: (⟦email·1⟧), _⟦phone·1⟧_ or 请⟦email·1⟧. Cc new@example.com"

    [answer] = masks.restore([Answer("response", text=typed)])

    assert answer.text == typed.replace("⟦email·1⟧", VALUES[0]).replace("⟦phone·1⟧", VALUES[1])


def test_an_inbox_that_masks_nothing_still_sends_no_mask():
    masks = Masks(payload=jsontext.dump("The agent wrote ⟦card·1⟧"))

    assert masks.restore([Answer("response", text="⟦x + 1⟧ and ⟦card·1⟧")])
    with pytest.raises(InvalidAnswer, match="not one of this item's masks"):
        masks.restore([Answer("response", text="⟦email·1⟧")])


def test_two_keys_that_stand_for_one_are_refused():
    _, masks = stored(VALUES)

    with pytest.raises(InvalidAnswer, match="the same one"):
        masks.restore([Answer("submit", value={"⟦email·1⟧": 1, VALUES[0]: 2})])


@pytest.mark.parametrize("value", [*VALUES, "4111 1111 1111 1111"])
def test_a_title_that_is_cut_short_keeps_no_part_of_a_value(value):
    for kept in range(1, len(value) + 1):
        lead = "x" * (118 - kept)

        _, shown, _ = asked({"question": f"{lead} {value} and more"})

        rest = shown.title.removeprefix(lead).strip(" …")
        assert rest == "" or (rest[0], rest[-1]) == ("⟦", "⟧"), shown.title


def test_a_title_that_respells_a_value_is_masked():
    assert asked({"type": "first_last@example.com"})[1].title == "⟦email·1⟧"
    assert asked({"type": "cust_1234"})[1].title == "⟦customer·1⟧"


def test_a_masked_choice_sends_its_real_value():
    options = [{"value": each} for each in VALUES[:2]]
    question = {"question": "Who?", "type": "multiple_choice", "choices": options}
    reading, shown, masks = asked({"type": "ask_user", "questions": [question]})
    choice = shown.parts[0].choices[1]

    assert (choice.id, choice.label) == ("⟦phone·1⟧", "⟦phone·1⟧")
    assert reading.resume(masks.restore([Answer(choice.id)]), "") == {"answers": [VALUES[1]]}
    assert masks.real_question(shown) == reading.question


def test_a_schemas_options_are_masked_in_the_form_and_in_its_errors():
    schema = {
        "enum": [VALUES[0], 4111111111111111, "x" * 45 + " " + VALUES[3]],
        "default": VALUES[0],
    }
    reading, shown, masks = asked("Which?", schema)

    with pytest.raises(InvalidAnswer) as refused:
        reading.resume([Answer("submit", value="other")], "")

    said = str(masks.hide_problems(refused.value)) + json.dumps(question_to_json(shown))
    assert 'must be one of "⟦email·1⟧"' in said
    assert not any(value[:6] in said for value in VALUES)
    assert masks.restore([Answer("submit", value="⟦card·1⟧")])[0].value == 4111111111111111


def test_keys_stay_apart_under_masks_without_numbers():
    shown = Masks(EVERYTHING, numbered=False).hide({"a@example.com": 1, "b@example.com": 2})

    assert shown == {"⟦email⟧": 1, "⟦email⟧ (2)": 2}
