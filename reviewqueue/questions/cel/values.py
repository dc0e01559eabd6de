"""Operators and functions. Those on single values are passed on to the library."""

from dataclasses import dataclass, field

from reviewqueue.questions.cel import scalars
from reviewqueue.questions.cel.budget import (
    CHARACTERS_BUILT,
    CHARACTERS_OF_A_DURATION,
    CHARACTERS_READ,
    ELEMENTS,
    Budget,
)
from reviewqueue.questions.cel.errors import BadExpression, MissingKey, OverBudget
from reviewqueue.questions.cel.scalars import Recipe, Value
from reviewqueue.questions.cel.searches import spend_on_search

FUNCTIONS = (
    "bytes", "double", "duration", "dyn", "int", "size", "string", "timestamp", "type", "uint",
    "optional.none", "optional.of", "optional.ofNonZeroValue",
)  # fmt: skip
METHODS = (
    "contains", "endsWith", "matches", "size", "startsWith", "hasValue", "or", "orValue", "value",
    "getDate", "getDayOfMonth", "getDayOfWeek", "getDayOfYear", "getFullYear", "getHours",
    "getMilliseconds", "getMinutes", "getMonth", "getSeconds",
)  # fmt: skip
_TESTS = ("<", "<=", ">", ">=", "contains", "endsWith", "matches", "startsWith")


@dataclass(frozen=True, slots=True)
class Optional:
    held: tuple[Value, ...] = ()


@dataclass(frozen=True, slots=True)
class Key:
    """A map's key that is not text. Python would take 1, 1u and true for the same."""

    kind: str
    number: int
    value: Value = field(compare=False)


_COLLECTIONS = {list: "a list", dict: "a map", Optional: "an optional"}
_SINGLE = {str: "text", int: "a number", float: "a number", bool: "a boolean", type(None): "null"}
_TYPES = {str: "string", list: "list", dict: "map", Optional: "optional_type"}


def refused(what: str) -> BadExpression:
    return BadExpression(f"cannot be worked out: {what}")


def _described(value: Value) -> str:
    """Its kind only, since the value itself may be personal data."""
    return (_COLLECTIONS | _SINGLE).get(type(value), "another type of value")


def truth(value: Value) -> bool:
    if not isinstance(value, bool):
        raise refused(f"It needs true or false, but got {_described(value)}")
    return value


def elements(value: Value, budget: Budget) -> list[Value]:
    if isinstance(value, dict):
        budget.spend(len(value) // ELEMENTS)
        return [each.value if isinstance(each, Key) else each for each in value]
    if not isinstance(value, list):
        raise refused(f"It needs a list or a map, but got {_described(value)}")
    return value


def key(value: Value, budget: Budget) -> str | Key:
    if isinstance(value, str):
        budget.spend(len(value) // CHARACTERS_READ)
        return value
    if isinstance(value, int):
        budget.spend(value.bit_length() // 65 * 2)  # An error message writes out a huge one.
        return Key("uint" if value >= 2**63 else type(value).__name__, value, value)
    if isinstance(value, Recipe):
        budget.spend(len(value.source))
        if isinstance(number := value.approximate(), int):
            return Key("uint", number, value)
    raise refused("A key or a position must be text, a whole number, true or false")


def index(value: Value, at: Value, budget: Budget) -> Value:
    if isinstance(value, dict):
        found = key(at, budget)
        if found not in value:
            raise MissingKey(found if isinstance(found, str) else str(found.number))
        return value[found]
    if isinstance(value, list):
        found = key(at, budget)
        if isinstance(found, str) or found.kind == "bool":
            raise refused("A list has positions, and no keys")
        if not 0 <= found.number < len(value):
            raise refused(f"The list has no position {found.number}")
        return value[found.number]
    if not isinstance(value, Optional):
        raise refused("Only a map has keys, and only a list has positions")
    if not (value.held and _has(value.held[0], at, budget)):
        return Optional()
    return Optional((unwrapped(index(value.held[0], at, budget), budget),))


def has(value: Value, name: str, budget: Budget) -> bool:
    if isinstance(value, Optional):
        return any(_has(each, name, budget) for each in value.held)
    if not isinstance(value, dict):
        raise refused("Only a map has keys")
    return name in value


def _has(value: Value, at: Value, budget: Budget) -> bool:
    if not isinstance(value, list | dict):
        raise refused("Only a map has keys, and only a list has positions")
    try:
        index(value, at, budget)
    except OverBudget:
        raise
    except BadExpression:
        return False
    return True


def unwrapped(value: Value, budget: Budget) -> Value:
    """When the library copies an optional it keeps only the value, so this does the same."""
    budget.spend(1)
    if isinstance(value, list):
        return [unwrapped(each, budget) for each in value]
    if isinstance(value, dict):
        return {name: unwrapped(each, budget) for name, each in value.items()}
    return unwrapped(value.held[0], budget) if isinstance(value, Optional) and value.held else value


def _flattened(value: Value) -> Value:
    """The library treats an optional inside an optional as one."""
    match value:
        case Optional([Optional([_]) as inner]):
            return _flattened(inner)
    return value


def equal(left: Value, right: Value, budget: Budget) -> bool:
    budget.spend(1 + (len(left) // CHARACTERS_READ if isinstance(left, str | bytes) else 0))
    if type(left) is not type(right) or isinstance(left, Recipe):
        # Numbers of different types can be equal.
        if all(
            type(it) in (int, float, Recipe) and not scalars.is_inexact(it) for it in (left, right)
        ):
            return bool(scalars.apply("{} == {}", (left, right), budget, gives_bool=True))
        return False
    if isinstance(left, Optional):
        return equal(list(left.held), list(right.held), budget)
    if isinstance(left, list):
        pairs = zip(left, right, strict=True)
        return len(left) == len(right) and all(equal(a, b, budget) for a, b in pairs)
    if isinstance(left, dict):
        if len(left) != len(right):
            return False
        for name, each in left.items():
            budget.spend(len(name) // CHARACTERS_READ if isinstance(name, str) else 0)
            if name not in right or not equal(each, right[name], budget):
                return False
        return True
    return bool(left == right)


def operator(sign: str, operands: list[Value], budget: Budget) -> Value:
    left, right = operands[0], operands[-1]
    if sign in ("==", "!="):
        return equal(left, right, budget) is (sign == "==")
    if sign == "[]":
        return index(_flattened(left), right, budget)
    if sign == "in":
        return _contains(right, left, budget)
    if sign == "!":
        return not truth(left)
    if sign == "+" and isinstance(left, list):
        added = elements(right, budget)
        budget.spend((len(left) + len(added)) // ELEMENTS)
        return left + added
    if sign == "+" and isinstance(left, str | bytes) and type(left) is type(right):
        budget.spend((len(left) + len(right)) // CHARACTERS_BUILT)
    return _pass_on(sign, f"{{}} {sign} {{}}" if operands[1:] else "-{}", operands, budget)


def _contains(collection: Value, value: Value, budget: Budget) -> bool:
    if isinstance(collection, dict):
        return key(value, budget) in collection
    listed = elements(collection, budget)
    if isinstance(value, str):
        budget.spend(len(listed) * (1 + len(value) // CHARACTERS_READ) // (4 * ELEMENTS))
        return value in listed
    return any(equal(each, value, budget) for each in listed)


def function(name: str, operands: list[Value], budget: Budget) -> Value:
    if name not in FUNCTIONS:
        raise refused(f"There is no function {name}()")
    match name, operands:
        case "size", [list() | dict() | str() as value]:
            return _size(value, budget)
        case "type", [value] if type(value) in _TYPES:
            return Recipe(_TYPES[type(value)])
        case "type", [value] if scalars.is_inexact(value):
            return Recipe("string")  # As in release 0.1, where a placeholder stood for it.
        case "dyn", [value]:
            return value
        case "string" | "bytes", [str() | bytes() | int() as value]:
            budget.spend(0 if isinstance(value, int) else len(value) // CHARACTERS_BUILT)
            if name == "string" and scalars.is_inexact(value):
                return value
        case "duration", [str() as value]:
            budget.spend(len(value) // CHARACTERS_OF_A_DURATION)
        case "optional.none", []:
            return Optional()
        case "optional.of", [value]:
            return Optional((value,))
        case "optional.ofNonZeroValue", [value]:
            return Optional(() if _is_zero(value, budget) else (value,))
    return _pass_on(name, f"{name}({', '.join(['{}'] * len(operands))})", operands, budget)


def method(name: str, operands: list[Value], budget: Budget) -> Value:
    if name not in METHODS:
        raise refused(f"There is no function .{name}()")
    match name, operands:
        case "size", [list() | dict() | str() as value]:
            return _size(value, budget)
        case "matches", [str() as text, str() as pattern]:
            spend_on_search(text, pattern, budget)
        case "hasValue", [Optional(held)]:
            return bool(held)
        case "value", [Optional(held)] if held:
            return held[0]
        case "orValue", [Optional(held), other]:
            return held[0] if held else other
        case "or", [Optional(held) as one, other]:
            return _flattened(one) if held else other
    return _pass_on(name, f"{{}}.{name}({', '.join(['{}'] * len(operands[1:]))})", operands, budget)


def _size(value: list[Value] | dict[Value, Value] | str, budget: Budget) -> int:
    if not isinstance(value, str):
        return len(value)
    budget.spend(len(value) // CHARACTERS_READ)
    # CEL's specification counts characters, but stored expressions expect the library's bytes.
    return len(value.encode(errors="surrogatepass"))


def _is_zero(value: Value, budget: Budget) -> bool:
    if not isinstance(value, Recipe):
        return not value
    return not scalars.apply("optional.ofNonZeroValue({}).hasValue()", [value], budget)


def _pass_on(name: str, form: str, operands: list[Value], budget: Budget) -> Value:
    for each in operands:
        if type(each) in _COLLECTIONS:
            raise refused(f"“{name}” cannot be used in this way on {_COLLECTIONS[type(each)]}")
    return scalars.apply(form, operands, budget, gives_bool=name in _TESTS)
