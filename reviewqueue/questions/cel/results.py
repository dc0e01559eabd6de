"""An expression's value as JSON."""

import json
import math

from reviewqueue.lib.jsontext import Json, JsonObject
from reviewqueue.questions.cel.errors import BadExpression, OverBudget
from reviewqueue.questions.cel.scalars import Recipe, Value

# A result's size as JSON text may be this many characters, and so many times that of its variables.
ALLOWANCE = 1_000_000
TIMES_THE_INPUT = 4


def as_json(value: Value, variables: JsonObject) -> Json:
    return _Copy(variables).of(value)


class _Copy:
    """A list that holds the payload many times takes few steps to make, and is large only here."""

    def __init__(self, variables: JsonObject) -> None:
        self.room = ALLOWANCE
        self.unmeasured: JsonObject | None = variables

    def of(self, value: Value) -> Json:
        self._take(len(value) + 3 if isinstance(value, str) else 2)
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
            self.room += TIMES_THE_INPUT * len(json.dumps(self.unmeasured, ensure_ascii=False))
            self.unmeasured = None
        if self.room < 0:
            raise OverBudget(
                f"gives a result that is past its budget: over {TIMES_THE_INPUT} times the size "
                "of what it was given"
            )
