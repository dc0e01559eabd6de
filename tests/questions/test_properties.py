"""What holds for any JSON at all."""

import copy
from contextlib import suppress
from unittest.mock import patch

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from reviewqueue.lib.jsontext import dump, parse
from reviewqueue.questions import reading as reading_module
from reviewqueue.questions.cel.expression import evaluate, literal
from reviewqueue.questions.model import InvalidAnswer, RawQuestion
from reviewqueue.questions.rules import PRESETS, InvalidRule
from reviewqueue.questions.stored import question_from_json, question_to_json
from tests.questions.answering import ask, human_interrupt, send
from tests.questions.cases import CASES

seeded = settings(
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=150,
    suppress_health_check=list(HealthCheck),
)


def json_of(text, integers):
    floats = st.floats(allow_nan=False, allow_infinity=False)
    return st.recursive(
        st.none() | st.booleans() | integers | floats | text,
        lambda inner: st.lists(inner, max_size=3) | st.dictionaries(text, inner, max_size=4),
        max_leaves=10,
    )


AWKWARD = st.sampled_from(["type", "message", "options", "$ref", "\x00", "a\ud800", "'\\", "a\r\n"])
ANY_JSON = json_of(st.text(max_size=8) | AWKWARD, st.integers() | st.just(10**30))
SENDABLE_TEXT = st.text(st.characters(min_codepoint=1, codec="utf-8"), max_size=8)
SENDABLE = json_of(SENDABLE_TEXT, st.integers(-(2**63), 2**63 - 1))


@st.composite
def damaged_cases(draw):
    """A known payload and its schema, with one value somewhere inside replaced or removed."""
    case = draw(st.sampled_from(CASES))
    root = copy.deepcopy([case.payload, case.response_schema])
    places, pending = [], [root]
    while pending:
        owner = pending.pop()
        for key in owner if isinstance(owner, dict) else range(len(owner)):
            places.append((owner, key))
            if isinstance(owner[key], dict | list):
                pending.append(owner[key])
    owner, key = places[draw(st.integers(0, len(places) - 1))]
    if owner is not root and draw(st.booleans()):
        del owner[key]
    else:
        owner[key] = draw(ANY_JSON)
    return tuple(root)


QUESTIONS = st.tuples(ANY_JSON, st.none() | ANY_JSON) | damaged_cases()


@settings(seeded, max_examples=400)
@given(QUESTIONS, ANY_JSON)
def test_any_json_reads_as_a_storable_question_whose_choices_work_or_explain(asked, value):
    with patch.object(reading_module, "logger") as logger:
        reading = ask(*asked)
    logger.exception.assert_not_called()
    question = reading.question
    assert question_from_json(parse(dump(question_to_json(question)))) == question
    assert 0 < len(question.title) <= 120
    assert question.title.encode().decode().splitlines() == [question.title.replace("\x00", "")]
    for part in question.parts:
        assert 0 < len(part.choices) == len({choice.id for choice in part.choices})
    for extra in ({}, {"text": "x"}, {"value": value}, {"args": {"units": value}}):
        for position in range(4):
            choices = [part.choices[position % len(part.choices)] for part in question.parts]
            with suppress(InvalidAnswer):
                dump(send(reading, *({"choice": choice.id, **extra} for choice in choices)))


@seeded
@given(st.dictionaries(SENDABLE_TEXT, SENDABLE, max_size=4))
def test_accept_returns_the_arguments_unchanged(args):
    (sent,) = send(ask(human_interrupt(copy.deepcopy(args))), {"choice": "accept"})
    assert dump(sent["args"]["args"]) == dump(args)


@seeded
@given(ANY_JSON)
def test_any_json_passes_through_cel_unchanged(payload):
    assert dump(evaluate("[payload][0]", {"payload": payload})) == dump(payload)


@seeded
@given(st.text() | st.text("'\"\\\n{}+ux0"))
def test_any_word_is_escaped_into_cel_as_itself(word):
    assert evaluate(literal(word), {}) == word


@seeded
@given(QUESTIONS, st.sampled_from(PRESETS))
def test_a_preset_builds_a_rule_for_the_payload_or_says_why_not(asked, preset):
    with suppress(InvalidRule):
        rule = preset.build(RawQuestion(*asked, node="review"), {})
        assert ask(*asked, rules=[rule], node="review").question.dialect == "rule"
        assert ask(*asked, rules=[rule], node="other").question.dialect != "rule"
