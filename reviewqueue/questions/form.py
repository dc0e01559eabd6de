"""What a dialect is given, and what it gives back."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from reviewqueue.lib.jsontext import BadJson, Json, JsonObject, parse
from reviewqueue.questions.model import Choice, Question, RawQuestion

# AG-UI's name for a schema inside the payload, as JavaScript and Python spell it.
SCHEMA_KEYS = ("responseSchema", "response_schema")
_ANNOTATIONS = {"$schema", "$comment", "title", "description", "default", "examples"}


@dataclass(frozen=True)
class DialectInput:
    """A question as dialects and rules see it."""

    payload: Json  # Decoded, when it came as JSON inside a string.
    schema: Json  # What the resume value must satisfy, or None.
    node: str
    send_strings: bool


@dataclass(frozen=True)
class Checked:
    """An answer that is valid for its part."""

    choice: Choice
    args: JsonObject  # All of them, as edited.
    text: str = ""
    value: Json = None


@dataclass(frozen=True)
class Form:
    question: Question
    write: Callable[[Sequence[Checked], str], Json]  # Also takes the reviewer's user name.
    settings: Json = None  # Whatever decides the resume value and is not in the question.


class NearMiss(Exception):
    """The payload resembles a contract but breaks it. The message completes "…, but"."""


def see(asked: RawQuestion, *, send_strings: bool = False) -> DialectInput:
    payload = asked.payload
    if isinstance(payload, str) and payload.lstrip().startswith(("{", "[", '"')):
        with suppress(BadJson):
            payload = parse(payload)
    inside = [payload.get(key) for key in SCHEMA_KEYS] if isinstance(payload, dict) else []
    schema = next(filter(_constrains, [asked.response_schema, *inside]), None)
    return DialectInput(payload, schema, asked.node, send_strings)


def without(source: JsonObject, *keys: str) -> JsonObject:
    return {key: value for key, value in source.items() if key not in keys}


def leftovers(**groups: JsonObject) -> JsonObject:
    """The groups that hold anything, for a question's details."""
    return {name: group for name, group in groups.items() if group}


def objects(value: Json, name: str) -> list[JsonObject]:
    """A contract's list of requests."""
    found = [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []
    if not found or found != value:
        raise NearMiss(f"its {name} are not a list of one or more objects")
    return found


def optional_text(source: JsonObject, key: str) -> str:
    text = source.get(key)
    if text is not None and not isinstance(text, str):
        raise NearMiss(f"its {key} is not text")
    return text or ""


def _constrains(schema: Json) -> bool:
    if isinstance(schema, dict):
        return not schema.keys() <= _ANNOTATIONS
    return schema is not None and schema is not True
