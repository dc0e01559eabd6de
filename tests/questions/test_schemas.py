from datetime import date, datetime
from decimal import Decimal
from typing import Annotated, Literal

import pytest
from pydantic import BaseModel, ConfigDict, Field

from reviewqueue.questions import validator
from tests.questions.answering import ask, problems, send


class Card(BaseModel):
    kind: Literal["card"]
    last_digits: str = Field(pattern=r"^\d{4}$")


class Cash(BaseModel):
    kind: Literal["cash"]


class Payment(BaseModel):
    model_config = ConfigDict(extra="forbid")
    amount: Decimal
    due: date
    how: Annotated[Card | Cash, Field(discriminator="kind")]
    at: datetime | None = None
    copies: int = Field(1, ge=1)
    then: "list[Payment]" = []


PAYMENT = ask("Pay?", Payment.model_json_schema())
VALID = {"amount": "8.20", "due": "2027-02-11", "how": {"kind": "cash"}}
SLOW = "^(a|a)*$"
DRAFT_7 = "http://json-schema.org/draft-07/schema#"


def test_a_value_that_pydantic_takes_is_sent_as_given():
    value = VALID | {"at": "2027-02-11T09:30", "then": [VALID]}
    Payment.model_validate(value)
    assert send(PAYMENT, {"choice": "submit", "value": value}) == value


@pytest.mark.parametrize(
    ("change", "path", "words"),
    [
        ({"due": "2027-02-30"}, ("due",), "“due” must be a date, such as"),
        ({"at": "tomorrow"}, ("at",), "must be a date and time"),
        ({"copies": 0}, ("copies",), "must be 1 or more"),
        ({"copies": True}, ("copies",), "must be a whole number"),
        ({"how": {"kind": "card"}}, ("how", "last_digits"), "is required"),
        ({"how": {"kind": "card", "last_digits": "x"}}, ("how", "last_digits"), "the pattern"),
        ({"how": {"kind": "gold"}}, ("how",), "one of the forms"),
        ({"tip": 1}, ("tip",), "is not a field"),
        ({"then": [VALID | {"due": 5}]}, ("then", 0, "due"), "“then > entry 1 > due” must be text"),
    ],
)
def test_a_violation_names_its_field_in_plain_words(change, path, words):
    (problem,) = problems(PAYMENT, {"choice": "submit", "value": VALID | change})
    assert (problem.field, problem.path) == ("value", path)
    assert words in problem.message


@pytest.mark.parametrize(
    ("schema", "words"),
    [
        ({"type": "money"}, "not valid JSON Schema"),
        ("boolean", "not valid JSON Schema"),
        (False, "not valid JSON Schema"),
        ({"$ref": "#/$defs/gone"}, "not inside it"),
        ({"properties": {"a": {"$ref": "urn:example:elsewhere"}}}, "not inside it"),
        ({"$ref": "#/required", "required": ["a"]}, "not inside it"),
        ({"$ref": "#"}, "itself without end"),
        ({"$defs": {"a": {"anyOf": [{"$ref": "#"}]}}, "$ref": "#/$defs/a"}, "itself without end"),
        ({"pattern": "("}, "a pattern"),
        ({"pattern": "((a{1000}){1000}){1000}"}, "a pattern"),
        ({"patternProperties": {SLOW: {}}, "unevaluatedProperties": False}, "uses both"),
    ],
)
def test_a_broken_schema_says_why_and_leaves_a_free_answer(schema, words):
    reading = ask("Pay?", schema)
    assert reading.question.dialect == "free"
    assert words in reading.question.parts[0].choices[0].hint
    assert send(reading, {"choice": "submit", "value": 1}) == 1


def test_an_older_draft_is_read_by_its_own_rules():
    schema = {"$schema": DRAFT_7, "type": "array", "items": [{"$ref": "#/definitions/n"}]}
    reading = ask("Pair?", schema | {"definitions": {"n": {"type": "integer"}}})
    assert problems(reading, {"choice": "submit", "value": ["x"]})[0].path == (0,)


def test_an_amount_in_cents_is_a_multiple_of_a_cent():
    reading = ask("How much?", {"anyOf": [False, {"type": "number", "multipleOf": 0.01}]})
    assert send(reading, {"choice": "submit", "value": 19.99}) == 19.99
    assert "multiple of 0.01" in problems(reading, {"choice": "submit", "value": 19.995})[0].message


def doubling(levels):
    steps = {f"d{n}": {"allOf": [{"$ref": f"#/$defs/d{n + 1}"}] * 2} for n in range(levels)}
    return {"$defs": steps | {f"d{levels}": {}}, "$ref": "#/$defs/d0"}


@pytest.mark.parametrize(
    ("schema", "value"),
    [
        ({"pattern": SLOW}, "a" * 60 + "!"),
        ({"items": {"$schema": DRAFT_7, "pattern": SLOW}}, ["a" * 60 + "!"]),
        ({"patternProperties": {SLOW: {}}, "additionalProperties": False}, {"a" * 60 + "!": 1}),
        (doubling(50), 1),
    ],
)
def test_a_check_that_would_never_end_is_given_up(schema, value, monkeypatch):
    reading = ask("Code?", schema)
    monkeypatch.setattr(validator, "SECONDS", 0.05)
    assert "takes too long" in problems(reading, {"choice": "submit", "value": value})[0].message
