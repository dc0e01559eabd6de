import json
import re
from pathlib import Path

import pytest

from reviewqueue.lib.jsontext import dump
from reviewqueue.questions.cel import scalars
from reviewqueue.questions.model import RawQuestion
from reviewqueue.questions.rules import PRESETS, InvalidRule, parse_rule, try_rule
from tests.questions.answering import ask, human_interrupt, ids, problems, send
from tests.questions.cases import CASE

DOCS = (Path(__file__).parents[3] / "docs/reference/rules.md").read_text(encoding="utf-8")
GO = {"choice": "go"}


def rule(reply="true", choice=None, **more):
    choices = [{"id": "go", "reply": reply, **(choice or {})}]
    return {"name": "Test", "when": "true", "choices": choices, **more}


@pytest.mark.parametrize(
    ("definition", "words"),
    [
        ([], "must be a JSON object"),
        (rule(name=" "), '"name" must be a string'),
        (rule(name="a\x00"), '"name" must be at most'),
        (rule(when=None), '"when" is missing'),
        (rule(when="payload.a =="), '"when" is not valid CEL: Syntax error'),
        (rule(when="(" * 500 + "1" + ")" * 500), '"when" is not valid CEL'),
        (rule(when="1+" * 9000 + "1"), '"when" is longer than'),
        (rule(titel="'a'"), '"titel" is not a known key'),
        (rule(choices=[]), '"choices" must be a list'),
        (rule(choices=rule()["choices"] * 2), 'the id "go" twice'),
        (rule(reply=True), '"choices[0].reply" must be a string'),
        (rule(choice={"tone": "good"}), '"choices[0].tone" is "good". Use one of: yes, no'),
        (rule(choice={"ask": "text"}), '"choices[0].ask" is not a known key'),
        (rule(choice={"asks": "args"}), '"args" is missing'),
    ],
)
def test_an_invalid_rule_names_the_key_and_the_cause(definition, words):
    with pytest.raises(InvalidRule, match=re.escape(words)):
        parse_rule(definition)


def test_an_expression_that_fails_later_is_named_by_its_place_in_the_rule():
    listed = {"each": "[1]", "label": "payload.gone", "reply": "option"}
    parsed = parse_rule(rule(choices=[*rule()["choices"], listed]))
    with pytest.raises(InvalidRule, match=re.escape('"choices[1].label" reads the key "gone"')):
        try_rule(parsed, RawQuestion({}))


def test_the_documented_rules_do_what_the_page_says():
    draft, venue = (json.loads(block) for block in re.findall(r"```json\n(.*?)```", DOCS, re.S))
    for name in ("template_approval_edit", "template_approval_reject"):
        reading = ask(CASE[name].payload, rules=[draft])
        assert (reading.question.dialect, reading.question.rule) == ("rule", "Draft approval")
        assert send(reading, *CASE[name].answers) == CASE[name].accepted[0]
    reading = ask({"venues": [{"id": 7, "name": "Mill"}]}, rules=[venue], node="pick_venue")
    assert ids(reading) == ["7", "none"]
    assert send(reading, {"choice": "7"}) == {"venue": 7}
    assert [preset.label for preset in PRESETS if f"| {preset.label} |" not in DOCS] == []


@pytest.mark.parametrize(
    ("when", "words"),
    [("false", "gives false"), ("1", "gives 1"), ("payload.gone", 'reads the key "gone"')],
)
def test_a_when_that_is_not_true_does_not_match_and_the_preview_says_why(when, words):
    rules = [rule("1", when=when), rule("2"), rule("3")]
    assert send(ask({}, rules=rules), GO) == 2
    with pytest.raises(InvalidRule, match=words):
        try_rule(parse_rule(rules[0]), RawQuestion({}))


@pytest.mark.parametrize(
    "broken",
    [
        rule(title="payload.gone"),
        rule(args="[1]"),
        rule("payload.gone", {"asks": "text"}),
        rule(choices=[{"each": "[]", "reply": "option"}]),
        rule(choices=[{"each": "'ab'", "reply": "option"}]),
        *map(rule, ["b'a'", "timestamp('2027-01-01T00:00:00Z')", "{1: 2}", "1.0 / 0.0", "1 / 0"]),
    ],
)
def test_a_matching_rule_that_fails_gives_a_free_answer_and_never_the_detected_buttons(broken):
    question = ask(human_interrupt({}), rules=[broken, rule()]).question
    assert (question.dialect, question.recognised) == ("free", False)
    assert "The rule “Test” matches but cannot be used" in question.parts[0].choices[0].hint


def test_a_panic_in_cel_is_a_failed_expression(monkeypatch):
    class Panicking:
        def execute(self, variables):
            raise BaseException("panicked")

    parsed = parse_rule(rule(when="1 < 2"))
    monkeypatch.setattr(scalars, "_program", lambda source: (Panicking(), ["v0", "v1"]))
    with pytest.raises(InvalidRule, match="panicked"):
        try_rule(parsed, RawQuestion({}))


def test_a_reply_keeps_key_order_and_types():
    data = {"z": 1.0, "y": {"c": 2**64 - 1, "b": True, "a": "007"}, "x": 1, "w": None}
    reply = "{'zeta': args, 'mid': payload.data.y, 'alpha': reviewer}"
    reading = ask({"data": data}, rules=[rule(reply, {"asks": "args"}, args="payload.data")])
    assert dump(send(reading, GO | {"args": {"x": 2}})) == dump(
        {"zeta": data | {"x": 2}, "mid": data["y"], "alpha": "reviewer-1"}
    )


def test_a_number_too_large_for_cel_is_shown_exactly_and_never_sent_rounded():
    payload = {"id": 10**30 + 1}
    reading = ask(payload, rules=[rule("payload.id", args="payload")])
    assert dump(reading.question.parts[0].args) == dump(payload)
    assert "too large" in problems(reading, GO)[0].message
    assert ask(payload, rules=[rule("'#' + string(payload.id)")]).question.dialect == "free"


def test_a_reply_that_fails_on_what_was_typed_is_a_problem_with_the_answer():
    reading = ask({}, rules=[rule("{'low': 1}[text]", {"asks": "text"})])
    assert send(reading, GO | {"text": "low"}) == 1
    assert "cannot make a reply" in problems(reading, GO | {"text": "high"})[0].message


def test_listed_options_get_ids_of_their_own_and_send_their_own_values():
    options = ["go", "a", "a", 1, "1", {"b": 1, "a": 2}]
    choices = [{"each": "payload", "reply": "option"}, {"id": "go", "reply": "null"}]
    reading = ask(options, rules=[rule(choices=choices)])
    assert dump([send(reading, {"choice": each}) for each in ids(reading)]) == dump(
        [*options, None]
    )


def test_the_options_of_a_map_come_in_the_payloads_order():
    payload = {key: key.upper() for key in "zebra"}
    reading = ask(payload, rules=[rule(choices=[{"each": "payload", "reply": "index"}])])
    assert ids(reading) == list("zebra")


def test_a_rule_cannot_hide_the_rest_of_the_payload():
    payload = {"task": "Pay", "amount": 9000, "to": "Acme"}
    definition = rule(title="payload.task", args="{'to': payload.to, 'amount': 5}")
    assert ask(payload, rules=[definition]).question.details == {"amount": 9000}


def test_a_rules_reply_must_satisfy_the_response_schema():
    reading = ask("Go?", {"type": "boolean"}, rules=[rule("'yes'")])
    assert "must be true or false" in problems(reading, GO)[0].message


def test_the_version_moves_with_the_form_or_a_reply_and_with_nothing_else():
    def version(definition):
        return ask({"a": 1}, rules=[definition]).version

    assert version(rule()) == version(rule(name="Renamed", when="has(payload.a)"))
    changed = [rule(), rule("false"), rule(choice={"label": "Stop"}), rule(title="'Pay'")]
    assert len({*map(version, changed), ask({"a": 1}).version}) == 5
