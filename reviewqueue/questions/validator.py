"""JSON Schema validation that fetches nothing and always ends. An agent writes the schemas."""

import re
from collections.abc import Iterator
from contextvars import ContextVar
from datetime import datetime, time
from fractions import Fraction
from functools import cache
from itertools import islice
from time import thread_time
from typing import Any
from urllib.parse import urlsplit

import regex
from jsonschema import Draft7Validator, Draft202012Validator, FormatChecker, validators
from jsonschema.exceptions import ValidationError
from referencing import Registry

from reviewqueue.lib.jsontext import Json, JsonObject

SECONDS = 2.0  # Of this thread's processor time, so that a busy machine refuses nothing.
MAX_ERRORS = 20
MAX_PATTERN_SIZE = 50_000

_deadline: ContextVar[float] = ContextVar("deadline")
_formats = FormatChecker(["date", "email", "ipv4", "ipv6", "uuid"])
_CLOCK = r"\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:\d\d)?"
_NOT_IN_URI = re.compile(r'[ "<>\\^`{|}]|%(?![0-9A-Fa-f]{2})')
_PATTERN_TOKEN = re.compile(r"\\.|\[(?:\\.|[^\]\\])*\]?|\{(\d+)(?:,\d*)?\}|.", re.DOTALL)


class Uncheckable(Exception):
    """Validation could not finish. The message completes "…, because"."""


def errors(schema: Json, value: Json) -> list[ValidationError]:
    validator = _bounded(draft(schema))
    _deadline.set(thread_time() + SECONDS)
    try:
        found = validator(schema, registry=Registry(), format_checker=_formats).iter_errors(value)
        return list(islice(found, MAX_ERRORS))
    except TimeoutError:
        raise Uncheckable("checking it takes too long") from None
    except RecursionError:
        raise Uncheckable("it is nested too deeply") from None
    except Exception as error:  # jsonschema raises all sorts on a schema that it cannot follow.
        raise Uncheckable("its schema cannot be followed") from error


def draft(schema: Json) -> Any:
    """The validator class that a schema names, or else the one that Pydantic writes for."""
    named = schema.get("$schema") if isinstance(schema, dict) else None
    if not isinstance(named, str):
        return Draft202012Validator
    if "draft-03" in named:  # Its `required` means something else.
        return Draft7Validator
    default = Draft7Validator if "draft-0" in named else Draft202012Validator
    return validators.validator_for({"$schema": named}, default=default)


def compiled(pattern: str) -> "regex.Pattern[str]":
    """Raises ValueError. Compiling unrolls counted repeats, and no timeout covers that."""
    groups, last = [0], 0
    for token in _PATTERN_TOKEN.finditer(pattern):
        if token[0] == "(":
            groups.append(0)
            continue
        if token[0] == ")" and len(groups) > 1:
            last = added = groups.pop()
        elif token[1]:
            added = last * max(int(token[1]) - 1, 0)
            last += added
        else:
            last = added = 1
        groups[-1] += added
        if groups[-1] > MAX_PATTERN_SIZE:
            raise ValueError("The pattern is too large.")
    try:
        return regex.compile(pattern)
    except (regex.error, RecursionError) as error:
        raise ValueError(str(error)) from None


# People type dates without a zone and Pydantic takes them, so these ask less than RFC 3339.
@_formats.checks("date-time", ValueError)
def _is_date_time(value: object) -> bool:
    return not isinstance(value, str) or bool(
        re.fullmatch(rf"\d{{4}}-\d\d-\d\d[T ]{_CLOCK}", value) and datetime.fromisoformat(value)
    )


@_formats.checks("time", ValueError)
def _is_time(value: object) -> bool:
    return not isinstance(value, str) or bool(
        re.fullmatch(_CLOCK, value) and time.fromisoformat(value)
    )


@_formats.checks("uri", ValueError)
def _is_uri(value: object) -> bool:
    """A scheme, and nothing that an address must escape. Letters of any alphabet pass."""
    if not isinstance(value, str):
        return True
    parts = urlsplit(value)
    _ = parts.port  # Raises on one that is not a number.
    has_host = bool(parts.hostname) or parts.scheme not in ("http", "https")
    return bool(parts.scheme) and has_host and value.isprintable() and not _NOT_IN_URI.search(value)


def _seconds_left() -> float:
    left = _deadline.get() - thread_time()
    if left <= 0:
        raise TimeoutError
    return left


def _matches(pattern: str, text: str) -> bool:
    return compiled(pattern).search(text, timeout=_seconds_left()) is not None


def _pattern(validator: Any, pattern: str, value: Json, schema: Any) -> Iterator[ValidationError]:
    if isinstance(value, str) and not _matches(pattern, value):
        yield ValidationError("does not match the pattern")


def _pattern_properties(
    validator: Any, patterns: JsonObject, value: Json, schema: Any
) -> Iterator[ValidationError]:
    for key, member in value.items() if isinstance(value, dict) else ():
        for pattern, subschema in patterns.items():
            if _matches(pattern, key):
                yield from validator.descend(member, subschema, path=key)


def _additional_properties(
    validator: Any, subschema: Json, value: Json, schema: Any
) -> Iterator[ValidationError]:
    patterns = schema.get("patternProperties", ())
    for key, member in value.items() if isinstance(value, dict) else ():
        if key in schema.get("properties", ()) or any(_matches(each, key) for each in patterns):
            continue
        if subschema is False:
            yield ValidationError("is not expected", path=[key])
        else:
            yield from validator.descend(member, subschema, path=key)


def _required(
    validator: Any, names: list[str], value: Json, schema: Any
) -> Iterator[ValidationError]:
    """Unlike the library's, these errors carry the path of the missing field."""
    if isinstance(value, dict):
        yield from (ValidationError("is required", path=[n]) for n in names if n not in value)


def _multiple_of(
    validator: Any, step: float, value: Json, schema: Any
) -> Iterator[ValidationError]:
    """In decimals: as floats, 19.99 is no multiple of 0.01."""
    if validator.is_type(value, "number") and Fraction(str(value)) % Fraction(str(step)):
        yield ValidationError("is not a multiple")


@cache
def _bounded(base: Any) -> Any:
    """The library's keywords match patterns with `re`, which cannot be interrupted."""
    bounded: Any = validators.extend(  # type: ignore[no-untyped-call]
        base,
        {
            "pattern": _pattern,
            "patternProperties": _pattern_properties,
            "additionalProperties": _additional_properties,
            "required": _required,
            "multipleOf": _multiple_of,
        },
    )
    evolve = bounded.evolve

    def step(validator: Any, **changes: Any) -> Any:
        """Runs on entering any subschema. One with "$schema" would switch to a stock class."""
        _seconds_left()
        schema = changes.get("schema", validator.schema)
        if isinstance(schema, dict) and "$schema" in schema:
            changes["schema"] = {key: each for key, each in schema.items() if key != "$schema"}
        return evolve(validator, **changes)

    bounded.evolve = step
    return bounded
