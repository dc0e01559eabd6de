"""Operations on single values, which the CEL library carries out."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import cel

from reviewqueue.questions.cel.budget import CHARACTERS_READ, Budget
from reviewqueue.questions.cel.errors import BadExpression, OverBudget
from reviewqueue.questions.checking import WHOLE_NUMBERS
from reviewqueue.questions.wording import one_line

# Any value that an expression works with: JSON, bytes, a Recipe, or one of values.py.
Value = Any

_SURROGATE = re.compile("[\ud800-\udfff]")
_LONGEST_RECIPE = 400
# The result in a list if Python holds it exactly, and otherwise an empty list.
_IF_EXACT = "[%s].map(r, type(r) in [string, double, int, bool, bytes, null_type] ? [r] : [])[0]"


@dataclass(frozen=True, slots=True)
class Recipe:
    """An unsigned integer, a time, a duration or a type, as the CEL that makes it.

    As a Python value it would lose its type or its nanoseconds.
    """

    source: str  # With {} for each operand.
    operands: tuple[Value, ...] = ()

    def approximate(self) -> Value:
        return _run(self.source, self.operands)


def compiled(source: str) -> cel.Program:
    try:
        return cel.compile(source)
    except BaseException as error:
        raise _failure("is not valid CEL", error) from None


def constant(source: str) -> Value:
    """The value of a literal, or of a type's name."""
    try:
        exact = compiled(_IF_EXACT % source).execute({})
    except BaseException as error:
        raise _failure("cannot be worked out", error) from None
    return exact[0] if exact else Recipe(source)


def apply(form: str, operands: Sequence[Value], budget: Budget, gives_bool: bool = False) -> Value:
    """The form is CEL with {} for each operand."""
    plain: list[Value] = []
    sources, steps = [], 3 if gives_bool else 8
    for each in operands:
        if isinstance(each, Recipe):
            sources.append(f"({each.source})")
            plain += each.operands
            steps += len(each.source) // 4
        elif is_inexact(each):
            raise BadExpression(
                "computes with a value that CEL cannot hold exactly: a whole number past 64 bits, "
                "or text with half a surrogate pair"
            )
        else:
            sources.append("{}")
            plain.append(each)
    for each in plain:
        if isinstance(each, str | bytes):
            steps += len(each) // CHARACTERS_READ
    budget.spend(steps)
    source = form.format(*sources)
    if len(source) > len(form) + _LONGEST_RECIPE:
        raise OverBudget("calculates with too many timestamps, durations or unsigned integers")
    if gives_bool:
        return _run(source, plain)
    exact = _run(_IF_EXACT % source, plain)
    return exact[0] if exact else Recipe(source, tuple(plain))


def is_inexact(value: Value) -> bool:
    """The library rounds integers past 64 bits, and refuses half a surrogate pair."""
    if isinstance(value, str):
        return not value.isascii() and bool(_SURROGATE.search(value))
    return isinstance(value, int) and value not in WHOLE_NUMBERS


def _run(source: str, operands: Sequence[Value]) -> Value:
    program, names = _program(source)
    try:
        return program.execute(dict(zip(names, operands, strict=True)))
    except BaseException as error:
        raise _failure("cannot be worked out", error) from None


@lru_cache(maxsize=1024)
def _program(source: str) -> tuple[cel.Program, list[str]]:
    names = [f"v{index}" for index in range(source.count("{}"))]
    return compiled(source.format(*names)), names


def _failure(verdict: str, error: BaseException) -> BaseException:
    """It takes any BaseException, since a Rust panic is not an Exception."""
    if isinstance(error, KeyboardInterrupt | SystemExit | RecursionError):
        return error
    located = re.search(r"<input>:(\d+):(\d+): (.*)", str(error))
    cause = one_line(located[3] if located else str(error).split(". ")[0], 200).rstrip(".")
    place = f" (line {located[1]}, column {located[2]})" if located else ""
    return BadExpression(f"{verdict}: {cause}{place}")
