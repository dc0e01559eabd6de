import pytest

from reviewqueue.lib.jsontext import dump
from reviewqueue.questions.model import Tone
from tests.questions.answering import ask, send
from tests.questions.cases import CASES

NEED_A_RULE = [case for case in CASES if case.rule]


def name(case):
    return case.name


@pytest.mark.parametrize("case", CASES, ids=name)
def test_each_case_gives_its_resume_value_to_the_byte(case):
    reading = ask(case.payload, case.response_schema, rules=[case.rule] if case.rule else [])
    assert reading.question.recognised
    assert dump(send(reading, *case.answers)) in map(dump, case.accepted)


@pytest.mark.parametrize("case", [case for case in CASES if not case.rule], ids=name)
def test_a_contract_inside_a_string_reads_as_the_decoded_value(case):
    payload = case.payload if isinstance(case.payload, str) else dump(case.payload)
    assert send(ask(payload, case.response_schema), *case.answers) in case.accepted


@pytest.mark.parametrize(
    "case", [case for case in NEED_A_RULE if case.name != "hi_lookalike_wants_bool"], ids=name
)
def test_without_its_rule_a_case_offers_no_verdict_and_takes_a_free_answer(case):
    reading = ask(case.payload)
    (choice,) = reading.question.parts[0].choices
    assert (choice.id, choice.tone, reading.question.recognised) == ("submit", Tone.NEUTRAL, False)
    assert dump(send(reading, {"choice": "submit", "value": case.accepted[0]})) == dump(
        case.accepted[0]
    )


@pytest.mark.parametrize("case", NEED_A_RULE, ids=name)
def test_a_preset_rule_captures_no_other_question(case):
    captured = [
        other.payload
        for other in CASES
        if ask(other.payload, other.response_schema, rules=[case.rule]).question.rule
    ]
    assert captured
    assert all(payload == case.payload for payload in captured)
