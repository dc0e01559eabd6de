"""Checking, evaluating and writing expressions."""

import json
from functools import lru_cache

from reviewqueue.lib.jsontext import Json, JsonObject
from reviewqueue.questions.cel import results, scalars, tree
from reviewqueue.questions.cel.errors import BadExpression
from reviewqueue.questions.cel.walker import Walker

# Long chains of operators recurse in native code, where running out of stack ends the process.
MAX_LENGTH = 4000
_TOO_DEEP = "is nested too deeply"


class Evaluator:
    """All that it evaluates shares one budget. The variables' values must not change meanwhile."""

    def __init__(self) -> None:
        self._walker, self._results = Walker(), results.Results()

    def evaluate(self, source: str, variables: JsonObject) -> Json:
        try:
            return self._results.as_json(self._walker.value(parse(source), variables), variables)
        except RecursionError:
            raise BadExpression(_TOO_DEEP) from None


def evaluate(source: str, variables: JsonObject) -> Json:
    return Evaluator().evaluate(source, variables)


def check(source: str) -> None:
    parse(source)


def variables(source: str) -> tuple[str, ...]:
    """In the order of their first use, without those that a macro defines."""
    return parse(source).names


@lru_cache(maxsize=1024)
def parse(source: str) -> tree.Node:
    if len(source) > MAX_LENGTH:
        raise BadExpression(f"is longer than {MAX_LENGTH} characters")
    scalars.compiled(source)
    try:
        return tree.parse(source)
    except RecursionError:
        raise BadExpression(_TOO_DEEP) from None


def literal(value: Json) -> str:
    """CEL source for exactly this value, whatever its text holds."""
    if isinstance(value, str):
        return "'" + "".join(map(_escaped, value)) + "'"
    if isinstance(value, list):
        return "[" + ", ".join(map(literal, value)) + "]"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{literal(k)}: {literal(v)}" for k, v in value.items()) + "}"
    return json.dumps(value)


def _escaped(character: str) -> str:
    if character in "'\\":
        return "\\" + character
    return character if character.isprintable() else f"\\U{ord(character):08x}"
