"""An expression's value as JSON."""

import math

from reviewqueue.lib.jsontext import Json, JsonObject
from reviewqueue.questions.cel.errors import BadExpression, OverBudget
from reviewqueue.questions.cel.scalars import Recipe, Value

# A result's size may be the allowance, and so many times the size of its variables.
ALLOWANCE = 4_000_000
TIMES_THE_INPUT = 4
_EACH_VALUE = 16  # A size is that of the texts, and this much for each value.


def as_json(value: Value, variables: JsonObject) -> Json:
    return _Copy(variables).of(value)


class _Copy:
    """A list that holds the payload many times takes few steps to make, and is large only here."""

    def __init__(self, variables: JsonObject) -> None:
        self.room = ALLOWANCE
        self.unmeasured: JsonObject | None = variables

    def of(self, value: Value) -> Json:
        self._take(_EACH_VALUE + (len(value) if isinstance(value, str) else 0))
        if isinstance(value, dict):
            if not all(isinstance(key, str) for key in value):
                raise BadExpression("gives a map whose keys are not all text, which JSON needs")
            self._take(sum(map(len, value)))
            return {key: self.of(each) for key, each in value.items()}
        if isinstance(value, list):
            return [self.of(each) for each in value]
        if isinstance(value, Recipe):
            self._take(len(value.source) + sum(len(str(each)) for each in value.operands))
            value = value.approximate()
        if isinstance(value, float) and not math.isfinite(value):
            raise BadExpression("gives a number that is not finite")
        if value is None or isinstance(value, bool | int | float | str):
            return value
        raise BadExpression(f"gives {type(value).__name__}, which is not JSON. Wrap it in string()")

    def _take(self, characters: int) -> None:
        self.room -= characters
        if self.room < 0 and self.unmeasured is not None:
            self.room += TIMES_THE_INPUT * _size(self.unmeasured)
            self.unmeasured = None
        if self.room < 0:
            raise OverBudget(
                f"gives a result that is past its budget: over {TIMES_THE_INPUT} times the size "
                "of what it was given"
            )


def _size(value: Json) -> int:
    if isinstance(value, dict):
        return _EACH_VALUE + sum(map(len, value)) + sum(map(_size, value.values()))
    if isinstance(value, list):
        return _EACH_VALUE + sum(map(_size, value))
    return _EACH_VALUE + (len(value) if isinstance(value, str) else 0)
