"""Release 0.1 gave whole expressions to the CEL library. Each must keep the result that it had."""

import json
import random
import re

import cel

from reviewqueue.questions.cel import values
from reviewqueue.questions.cel.errors import BadExpression
from reviewqueue.questions.cel.expression import evaluate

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
        each: by_the_library(each) for n in range(6000) for each in [generated(dice, 1 + n % 3)]
    }

    assert {each: by_the_inbox(each) for each in expected} == expected
    assert sum(each != FAILS for each in expected.values()) > 500
