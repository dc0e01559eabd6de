"""Release 0.1 gave whole expressions to the CEL library. Each must keep the result that it had."""

import json
import random
import re
import sqlite3
from contextlib import closing
from pathlib import Path

import cel
import pytest

from reviewqueue.questions.cel import values
from reviewqueue.questions.cel.errors import BadExpression
from reviewqueue.questions.cel.expression import evaluate
from reviewqueue.questions.rules import names, parse_rule
from reviewqueue.questions.stages import parse_stage

RELEASED = Path(__file__).parents[2] / "released/0.1/data/inbox.sqlite3"
FAILS = "fails"
# A macro visits a map's keys in no fixed order in the library, so these maps have one key.
GIVEN = {
    "n": 3, "f": 2.5, "s": "é\0b", "t": True, "z": None, "big": 2**64 - 1, "amount": "1250.00",
    "l": [1, 2.0, "a"], "ns": [3, 1, 2], "m": {"a": {"b": 1}}, "rows": [{"a": 1}, {"b": 2}],
}  # fmt: skip
ATOMS = [
    "0", "1", "2", "-1", "0x1F", "9223372036854775807", "-9223372036854775808", "9007199254740993",
    "1u", "0u", "2u", "0.0", "1.0", ".5", "-1.5", "1e21", "9007199254740992.0", "double('nan')",
    "true", "false", "null", "''", "'a'", '"b"', "'1'", "'0x10'", "'é'", r"'^\\w+$'", r"r'\d'",
    "'('", "'''it's'''", r"'\u00e9\n'", "b''", "b'a'", r"b'\xff'", "'a//b'", "'{}'", "colour", "v",
    "timestamp('2027-03-01T00:30:00.000000001+02:00')", "timestamp('2026-12-31T23:00:00Z')", "w",
    "duration('90m')", "duration('-1.001s')", "duration('0s')", "int", "map", "[]", "{}",
    "optional.none()", "optional.of(m)", *GIVEN, *GIVEN, "true", "false", "v", "v",
]  # fmt: skip
SIGNS = ["||", "&&", "==", "!=", "<", "<=", ">", ">=", "in", "+", "-", "*", "/", "%"]
MACROS = ["all", "exists", "exists_one", "existsOne", "filter", "map"]
FORMS = [
    *(f"@ {sign} @" for sign in SIGNS * 2),
    *(f"{name}(@)" for name in values.FUNCTIONS),
    *(f"@.{name}({given})" for name in values.METHODS for given in ("", "@")),
    *(f"{over}.{name}(v, @)" for name in MACROS for over in ("@", "ns", "rows")),
    "(@)", "!@", "!!@", "-@", "--@", "@.a", "@.b", "has(@.a)", "@[@]", "[@]", "[@, @,]", "{@: @}",
    "{'a': @}", "{@: 1}[@]", "@ ? @ : @", "@ == @ ? @ : @", "@.map(w, @, @)", "@ // c\n",
    "l.map(w, ns.map(v, @))", "@ in [@, @]", "@ in {@: 1}", "[@] == [@]", "{'a': @} == {'a': @}",
    "string(@ - @)", "type(@) == type(@)", "optional.of(@) == optional.of(@)", "[@] + [@]",
    "optional.of(@)[@].hasValue()", "optional.of(@).a.orValue(@)", "has(optional.of(@).a)",
    "optional.ofNonZeroValue(@).hasValue()", "optional.of(@).or(@).value()",
]  # fmt: skip


def generated(dice, depth):
    if not depth or dice.random() < 0.15:
        return dice.choice(ATOMS)
    return re.sub("@", lambda _: generated(dice, depth - 1), dice.choice(FORMS))


def as_text(value):
    if isinstance(value, dict):
        return {key.encode().hex(): as_text(each) for key, each in value.items()}
    return [as_text(each) for each in value] if isinstance(value, list) else value


def by_the_library(source, given=GIVEN):
    try:
        return json.dumps(
            as_text(cel.compile(source).execute(given)), sort_keys=True, allow_nan=False
        )
    except BaseException:  # A Rust panic is not an Exception.
        return FAILS


def by_the_inbox(source, given=GIVEN):
    try:
        return json.dumps(as_text(evaluate(source, given)), sort_keys=True)
    except BadExpression:
        return FAILS


def test_generated_expressions_give_what_the_library_gives():
    dice = random.Random(1)
    expected = {
        each: by_the_library(each) for n in range(4500) for each in [generated(dice, 1 + n % 3)]
    }

    assert {each: by_the_inbox(each) for each in expected} == expected
    assert sum(each != FAILS for each in expected.values()) > 400


@pytest.mark.parametrize(
    ("source", "result"),
    [
        ("size('é')", 2),
        ("n == 3 || colour == 'red'", True),
        ("s.contains('b')", True),
        ("string(1234567.5)", "1234567.5"),
        (r"'é'.matches('^\\w$')", True),
        ("timestamp('2027-03-01T00:30:00+02:00').getHours()", 0),
        ("+".join(["1"] * 1900), 1900),
    ],
    ids=lambda each: str(each)[:20],
)
def test_results_are_kept_where_other_implementations_of_cel_differ(source, result):
    assert evaluate(source, GIVEN) == result


def test_what_the_library_cannot_hold_is_compared_exactly_and_never_searched():
    given = {"a": 10**30, "b": 10**30, "c": 10**30 + 1, "half": "drop \ud800"}

    assert evaluate("[a == b, a == c, a == 1e30, half]", given) == [
        True,
        False,
        False,
        given["half"],
    ]
    for source in ("!half.contains('drop')", "a > 1"):
        with pytest.raises(BadExpression, match="cannot hold exactly"):
            evaluate(source, given)


def test_the_expressions_that_the_first_release_stored_keep_their_results():
    with closing(sqlite3.connect(f"{RELEASED.as_uri()}?immutable=1", uri=True)) as database:
        rules, workflows, payloads = (
            [json.loads(row[0]) for row in database.execute(f"SELECT {what}")]
            for what in (
                "definition FROM reviewqueue_rule",
                "definition FROM reviewqueue_workflow",
                "payload FROM reviewqueue_itemcontent WHERE payload != ''",
            )
        )
    stages = [parse_stage(stage).rule for each in workflows for stage in each["stages"]]
    request = {"name": "Zoë", "iban": "DE89", "limit": 7500, "new_limit": 1234567.5}
    payloads += [
        {"intent": intent, "account": "A-1", "credit_limit": 5000, "request": request}
        for intent in ("add_beneficiary", "raise_limit")
    ]
    sources = {
        each.source
        for rule in [*map(parse_rule, rules), *stages]
        for each, _ in names.expressions(rule)
        if each
    }
    assert len(sources) > 5
    for source in sources:
        scopes = [
            {"payload": each, "node": "", "args": request, "text": "No", "reviewer": "reviewer-1"}
            for each in payloads
        ]
        expected = [by_the_library(source, scope) for scope in scopes]
        assert [by_the_inbox(source, scope) for scope in scopes] == expected
        assert set(expected) != {FAILS}, source
