import pytest

from reviewqueue.questions.model import Answer, Asks, Choice, InvalidAnswer, Part, Question, Tone
from reviewqueue.questions.stored import answer_to_json, parse_answers, question_from_json


def test_a_question_that_history_already_holds_stays_readable():
    choice = {"id": "edit", "label": "Send", "tone": "yes", "asks": "args"}
    stored = {
        "dialect": "rule",
        "title": "Pay",
        "parts": [{"name": "", "args": {}, "choices": [choice]}],
    }
    part = Part("", {}, (Choice("edit", "Send", Tone.YES, Asks.ARGS),))
    assert question_from_json(stored) == Question("rule", "Pay", (part,))


def test_answers_round_trip_and_a_null_value_is_not_a_missing_one():
    answers = [Answer("a"), Answer("a", value=None), Answer("a", {}), Answer("a", text="")]
    assert parse_answers([answer_to_json(answer) for answer in answers]) == answers


@pytest.mark.parametrize(
    ("answers", "words"),
    [
        ({"choice": "accept"}, "must be a list"),
        (["accept"], "must be an object"),
        ([{}], 'needs "choice"'),
        ([{"choice": True}], 'needs "choice"'),
        ([{"choice": "edit", "arg": {}}], 'unknown key "arg"'),
        ([{"choice": "edit", "args": []}], '"args" as an object'),
        ([{"choice": "accept"}, {"choice": "response", "text": 5}], 'Answer 2 must give "text"'),
    ],
)
def test_malformed_answers_are_refused_with_the_cause(answers, words):
    with pytest.raises(InvalidAnswer, match=words):
        parse_answers(answers)
