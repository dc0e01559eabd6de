"""An expression's value as JSON."""

import math

from reviewqueue.lib.jsontext import Json, JsonObject
from reviewqueue.questions.cel.errors import BadExpression, OverBudget
from reviewqueue.questions.cel.scalars import Recipe, Value

# Results may be as large as the allowance plus this many times the size of the variables.
ALLOWANCE = 4_000_000
TIMES_THE_INPUT = 4
_EACH_VALUE = 16  # Added to the length of the texts, for each value.


class Results:
    """Copies values out as JSON. All of them share one limit on their size.

    A list that holds the payload many times takes few steps to make, and is large only once copied.
    """

    def __init__(self) -> None:
        self.room = ALLOWANCE
        self.variables: JsonObject = {}
        self.measured = False  # The variables are measured only if the allowance runs out.

    def as_json(self, value: Value, variables: JsonObject) -> Json:
        self.variables = variables
        return self._copy(value)

    def _copy(self, value: Value) -> Json:
        self._take(_EACH_VALUE + (len(value) if isinstance(value, str) else 0))
        if isinstance(value, dict):
            if not all(isinstance(key, str) for key in value):
                raise BadExpression("gives a map whose keys are not all text, which JSON needs")
            self._take(sum(map(len, value)))
            return {key: self._copy(each) for key, each in value.items()}
        if isinstance(value, list):
            return [self._copy(each) for each in value]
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
        if self.room < 0 and not self.measured:
            self.room += TIMES_THE_INPUT * _size(self.variables)
            self.measured = True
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
