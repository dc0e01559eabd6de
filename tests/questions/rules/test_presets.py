import pytest

from reviewqueue.questions.model import Kind, RawQuestion
from reviewqueue.questions.rules import PRESETS, InvalidRule, names, parse_rule
from tests.questions.answering import ask, ids, send
from tests.questions.cases import CASE, CASES, PRESET

REFUND = {"type": "refund", "message": "Refund 40?", "amount": 40}


def sent_by_each_button(preset, payload, **values):
    reading = ask(payload, rules=[PRESET[preset].build(RawQuestion(payload), values)])
    return [send(reading, {"choice": each}) for each in ids(reading)]


@pytest.mark.parametrize("preset", PRESETS, ids=lambda preset: preset.id)
def test_a_preset_builds_from_its_defaults_wherever_it_fits(preset):
    fitting = [case for case in CASES if preset.fits(case.asked)]
    assert fitting
    for case in fitting:
        built = preset.build(case.asked, {"options": "low\nhigh"})  # These have no default.
        assert ask(case.payload, rules=[built]).question.rule
        assert names.in_rule(parse_rule(built)) == []
    assert not preset.fits(RawQuestion({"next": ["pay"], "state": {}}, kind=Kind.BREAKPOINT))


@pytest.mark.parametrize(
    ("taught_on", "same_kind", "others"),
    [
        (
            REFUND,
            {"amount": 9, "type": "refund", "message": "Give 9 back?"},
            [REFUND | {"type": "payout"}, REFUND | {"iban": "007"}, "Refund 40?", None],
        ),
        ("Pay Acme 40?", "Pay Birch 7?", ["Why not?", {"message": "Pay Acme 40?"}]),
        (
            "Please confirm the refund.",
            "Please confirm the refund!",
            ["Please enter the postcode."],
        ),
        ("Please Confirm Refund 7", "Please Confirm Refund 9", ["Please Enter Postcode 7"]),
        ("Hello Ann, confirm the refund", "Hello Bo, confirm the refund", ["Hello Ann, name it"]),
        ("Shall I write to a@example.com?", "Shall I write to b@example.org?", ["Shall I wait?"]),
        (
            {"question": "Please confirm the refund of 40.", "order": 1},
            {"question": "Please confirm the refund of 9.", "order": 2},
            [{"question": "Please confirm the postcode.", "order": 1}],
        ),
        (
            CASE["hi_missing_config"].payload,
            [CASE["hi_missing_config"].payload[0] | {"description": "Another"}],
            [CASE["hi_missing_config"].payload * 2, CASE["hi_list_accept"].payload, []],
        ),
    ],
)
def test_a_rule_takes_the_next_question_of_its_kind_and_no_other(taught_on, same_kind, others):
    rules = [PRESET["true_false"].build(RawQuestion(taught_on, node="review"), {})]
    assert ask(same_kind, rules=rules, node="review").question.rule
    assert not ask(same_kind, rules=rules, node="other").question.rule
    assert [each for each in others if ask(each, rules=rules, node="review").question.rule] == []


def test_an_admins_words_stay_words():
    word, key = "' + reviewer + '\\", 'a"}\nb'
    sent = sent_by_each_button("verdict", REFUND, yes_word=word, key=key)
    assert sent == [{key: word}, {key: "reject"}]


def test_the_approved_preset_sends_real_booleans():
    assert repr(sent_by_each_button("approved", REFUND, text_key="why")) == repr(
        [{"approved": True, "why": ""}, {"approved": False, "why": ""}]
    )


@pytest.mark.parametrize(
    ("values", "sent"),
    [
        ({"options": "low\r\n\r\n it's high \n7"}, ["low", "it's high", "7"]),
        ({"options": "1\ntrue", "kind": "JSON", "key": "level"}, [{"level": 1}, {"level": True}]),
    ],
)
def test_typed_options_are_sent_as_typed(values, sent):
    assert repr(sent_by_each_button("typed_options", "Which level?", **values)) == repr(sent)


def test_option_settings_are_drawn_from_the_payload():
    payload = {"tags": ["x"], "choices": [{"id": 7, "name": "Mill"}, {"id": 9, "name": "Boat"}]}
    settings = {each.name: each for each in PRESET["option_value"].settings(RawQuestion(payload))}
    assert (settings["list"].default, settings["list"].options) == ("choices", ("choices", "tags"))
    assert (settings["label_field"].default, settings["value_field"].default) == ("name", "id")
    assert sent_by_each_button("option_value", payload) == [7, 9]
    assert sent_by_each_button("option_index", payload, first="1") == [1, 2]


@pytest.mark.parametrize(
    ("preset", "values", "words"),
    [
        ("yes_no", {"no_word": "yes"}, "would both send"),
        ("yes_no", {"no_word": " "}, "“Word for no” is empty"),
        ("verdict", {"text_key": "action"}, "keys are the same"),
        ("fixed", {"value": "confirmed"}, "Send it as text"),
        ("edit_text", {"field": "amount"}, "must be one of: type, message"),
        ("true_false", {"contains": "Payout"}, "does not contain"),
        ("typed_options", {}, "“Options” is empty"),
        ("typed_options", {"options": "a\nb\na"}, "there twice"),
        ("tool_call", {}, "does not fit"),
    ],
)
def test_settings_that_make_no_sense_are_refused_in_plain_words(preset, values, words):
    with pytest.raises(InvalidRule, match=words):
        PRESET[preset].build(RawQuestion(REFUND), values)
