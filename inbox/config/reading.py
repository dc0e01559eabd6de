"""Turns a file's text into a Setup, or says which line or key is wrong."""

import difflib
import math
import re
import tomllib
import unicodedata
from collections.abc import Callable, Iterable
from datetime import date, time
from typing import Any, get_args

import pydantic

from inbox.config import keys, shape
from inbox.config.keys import Key
from reviewqueue.lib.errors import Invalid
from reviewqueue.lib.jsontext import MAX_DEPTH

MOST_ERRORS = 10
_TOO_DEEP = f"This is nested more than {MAX_DEPTH} levels deep."
_MUST_BE = {
    "bool_type": "It must be true or false, without quotes.",
    "int_type": "It must be a whole number, without quotes.",
    "string_type": "It must be text, in quotes.",
    "list_type": "It must be a list, as in [...] or under [[double brackets]].",
    "dict_type": "It must be a table, with its name in [single brackets].",
    "model_type": "It must be a table, with its name in [single brackets].",
    "missing": "This key is missing.",
}


def read(text: str) -> shape.Setup:
    try:
        document = _as_json(tomllib.loads(text), ())
    except tomllib.TOMLDecodeError as error:
        raise Invalid(f"This is not valid TOML: {error}. {_hint(text, error)}".strip()) from None
    except RecursionError:
        raise Invalid(_TOO_DEEP) from None
    except ValueError:
        raise Invalid("A number here has too many digits.") from None
    if not document:
        raise Invalid("It holds no set-up. Run “review-inbox config export” to make one.")
    try:
        setup = shape.Setup.model_validate(document)
    except pydantic.ValidationError as error:
        raise Invalid("\n".join(map(_explained, error.errors()[:MOST_ERRORS]))) from None
    _refuse_repeats(("users",), setup.users, str.casefold)
    _refuse_repeats(("groups",), setup.groups, str.casefold)
    _refuse_repeats(("inboxes",), setup.inboxes, str)
    for slug, inbox in setup.inboxes.items():
        _refuse_repeats(("inboxes", slug, "channels"), inbox.channels, str)
    return setup


def _as_json(value: Any, key: Key) -> Any:
    """A date, such as a holiday, is taken as its text."""
    if len(key) > MAX_DEPTH:
        raise keys.refusal(key[:4], _TOO_DEEP)
    match value:
        case dict():
            return {name: _as_json(each, (*key, name)) for name, each in value.items()}
        case list():
            return [_as_json(each, (*key, index)) for index, each in enumerate(value)]
        case date() | time():
            return value.isoformat()
        case float() if not math.isfinite(value):
            raise keys.refusal(key, "It must be an ordinary number.")
        case int() if value.bit_length() > 64:
            raise keys.refusal(key, "This number is too large for TOML.")
    return value


def _hint(text: str, error: tomllib.TOMLDecodeError) -> str:
    """The line is not quoted, since a secret may have been pasted into it."""
    place = re.search(r"line (\d+), column (\d+)", str(error))
    if not place:
        return "A quote or a bracket is left open, or the file was cut short."
    line, column = text.split("\n")[int(place[1]) - 1], int(place[2]) - 1
    found = line[column : column + 1]
    if found and unicodedata.category(found) in ("Pi", "Pf"):
        return "Replace the curly quotes with straight ones."
    if "\r" in line.removesuffix("\r"):
        return "Its lines end in a carriage return alone. Save it with LF or CRLF."
    if found and not found.isprintable():
        return f"Remove the invisible character U+{ord(found):04X} there."
    if "\\" in line[:column]:
        return "Put text that holds a backslash in 'single quotes'."
    return ""


def _explained(error: Any) -> str:
    key, kind = tuple(error["loc"]), error["type"]
    if kind == "extra_forbidden":
        cause = _unknown(key)
    elif kind == "value_error":
        cause = str(error["ctx"]["error"]).rstrip(".") + "."
    else:
        cause = _MUST_BE.get(kind) or error["msg"].replace("Input should", "It must") + "."
    return str(keys.refusal(key, cause))


def _unknown(key: Key) -> str:
    known, name = _keys_of(key[:-1]), str(key[-1])
    if f"{name}_env" in known:
        return f"Secrets are never written here. Name an environment variable in {name}_env."
    if close := difflib.get_close_matches(name[:100].lower(), known, 1, 0.75):
        return f"There is no such key. Did you mean {close[0]}?"
    return f"There is no such key. The keys are {', '.join(known)}. A name with a dot needs quotes."


def _keys_of(table: Key) -> list[str]:
    shaped: Any = shape.Setup
    for part in table:
        fields = getattr(shaped, "model_fields", None)
        shaped = fields[part].annotation if fields else get_args(shaped)[-1]
        if type(None) in get_args(shaped):
            shaped = get_args(shaped)[0]
    return list(shaped.model_fields)


def _refuse_repeats(key: Key, names: Iterable[str], comparable: Callable[[str], str]) -> None:
    """Refuses two names that would be stored as one, and a name that would be stored changed."""
    seen = set()
    for name in names:
        if not name or name != name.strip() or not name.isprintable():
            raise keys.refusal((*key, name), "A name must be one line, with no spaces around it.")
        if (same := " ".join(comparable(name).split())) in seen:
            raise keys.refusal((*key, name), "This name is given twice. Keep one.")
        seen.add(same)
