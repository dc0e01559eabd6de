"""CEL over JSON, without CEL's losses.

CEL rounds integers past 64 bits, refuses lone surrogates and shuffles the keys of maps.
"""

import json
import math
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache

import cel

from reviewqueue.lib.jsontext import Json, JsonObject
from reviewqueue.questions.checking import WHOLE_NUMBERS
from reviewqueue.questions.wording import one_line, shown

# Long chains of operators recurse in native code, where running out of stack ends the process.
MAX_LENGTH = 4000
_SURROGATE = re.compile("[\ud800-\udfff]")


class BadExpression(Exception):
    """The message follows the expression's name, as in '"title" reads the key …'."""


class MissingKey(BadExpression):
    def __init__(self, key: str) -> None:
        super().__init__(f"reads the key {shown(key)}, which is not there")
        self.key = key


def check(source: str) -> None:
    _program(source)


def variables(source: str) -> set[str]:
    return set(_program(source).variables())


def evaluate(source: str, variables: JsonObject) -> Json:
    """Maps that pass through keep their order; earlier variables decide between equal ones."""
    program = _program(source)
    crossing = _Crossing(source)
    used = program.variables()
    given = {name: crossing.enter(value) for name, value in variables.items() if name in used}
    with _failures("cannot be worked out"):
        result = program.execute(given)
    return crossing.leave(result)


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


@lru_cache(maxsize=1024)
def _program(source: str) -> cel.Program:
    if len(source) > MAX_LENGTH:
        raise BadExpression(f"is longer than {MAX_LENGTH} characters")
    with _failures("is not valid CEL"):
        return cel.compile(source)


@contextmanager
def _failures(verdict: str) -> Iterator[None]:
    try:
        yield
    except KeyError as error:
        raise MissingKey(str(error.args[0])) from None
    except (KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # A Rust panic is not an Exception.
        located = re.search(r"<input>:(\d+):(\d+): (.*)", str(error))
        cause = one_line(located[3] if located else str(error).split(". ")[0], 200).rstrip(".")
        place = f" (line {located[1]}, column {located[2]})" if located else ""
        raise BadExpression(f"{verdict}: {cause}{place}") from None


class _Crossing:
    """One trip into CEL and back. What CEL cannot hold travels as a string that stands for it."""

    def __init__(self, source: str) -> None:
        self.source = source
        self.mark = secrets.token_hex(16)
        self.held: dict[str, Json] = {}
        self.maps: dict[frozenset[str], list[JsonObject]] = {}
        self.by_content: dict[frozenset[str], dict[str, JsonObject]] = {}

    def enter(self, value: Json) -> Json:
        if isinstance(value, dict):
            entered = {str(self.enter(key)): self.enter(each) for key, each in value.items()}
            self.maps.setdefault(frozenset(entered), []).append(entered)
            return entered
        if isinstance(value, list):
            return [self.enter(each) for each in value]
        too_large = isinstance(value, int) and value not in WHOLE_NUMBERS
        if too_large or (isinstance(value, str) and _SURROGATE.search(value)):
            stand_in = f"{self.mark}:{len(self.held)}"
            self.held[stand_in] = value
            return stand_in
        return value

    def leave(self, value: object) -> Json:
        if isinstance(value, dict):
            if not all(isinstance(key, str) for key in value):
                raise BadExpression("gives a map whose keys are not all text, which JSON needs")
            left = self._original(value) or dict(sorted(value.items(), key=self._written_at))
            return {str(self.leave(key)): self.leave(each) for key, each in left.items()}
        if isinstance(value, list):
            return [self.leave(each) for each in value]
        if isinstance(value, str) and self.mark in value:
            if value not in self.held:
                raise BadExpression("computes with a value that CEL cannot hold exactly")
            return self.held[value]
        if isinstance(value, float) and not math.isfinite(value):
            raise BadExpression("gives a number that is not finite")
        if value is None or isinstance(value, bool | int | float | str):
            return value
        raise BadExpression(f"gives {type(value).__name__}, which is not JSON. Wrap it in string()")

    def _original(self, value: JsonObject) -> JsonObject | None:
        keys = frozenset(value)
        if keys not in self.by_content:
            self.by_content[keys] = {_content(m): m for m in reversed(self.maps.get(keys, []))}
        return self.by_content[keys].get(_content(value)) if self.by_content[keys] else None

    def _written_at(self, entry: tuple[str, object]) -> tuple[int, str]:
        """A map that the expression builds keeps the order in which it was written."""
        written = re.search(rf"""['"]{re.escape(entry[0][:200])}['"]\s*:""", self.source)
        return written.start() if written else len(self.source), entry[0]


def _content(value: JsonObject) -> str:
    try:
        return json.dumps(value, sort_keys=True)
    except TypeError:  # Not JSON, so it cannot have come from the payload.
        return ""
