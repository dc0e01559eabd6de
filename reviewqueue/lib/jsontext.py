"""JSON as text: how every payload and answer is read, compared and stored.

Databases' own JSON types reorder keys, rewrite numbers and refuse NUL, so values stay text.
"""

import hashlib
import json
import math
from collections import Counter
from collections.abc import Iterator
from itertools import chain, compress, repeat
from typing import NoReturn, TypeAlias, TypeVar

Json: TypeAlias = bool | int | float | str | list["Json"] | dict[str, "Json"] | None
JsonObject: TypeAlias = dict[str, Json]

MAX_BYTES = 8 * 1024 * 1024
MAX_DEPTH = 100

T = TypeVar("T")


class BadJson(ValueError):
    """Text that is not JSON, or is past the limits. The message says which."""


def dump(value: object) -> str:
    """Compact and all ASCII, so that NUL and lone surrogates fit in any database."""
    return json.dumps(value, separators=(",", ":"), allow_nan=False)


def pretty(value: Json) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False)


def parse(text: str | bytes) -> Json:
    """Read JSON that came from outside, refusing whatever could not be passed on unchanged."""
    if len(text) > MAX_BYTES:
        raise BadJson("This is larger than 8 MB.")
    try:
        value: Json = json.loads(
            text, parse_constant=refuse_constant, parse_float=finite, object_pairs_hook=_object
        )
    except RecursionError:
        raise BadJson(f"This is nested more than {MAX_DEPTH} levels deep.") from None
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise BadJson(f"This is not valid JSON: {_slip(error) or error.msg} ({place}).") from None
    except BadJson:
        raise
    except UnicodeDecodeError:
        raise BadJson("This is not UTF-8, UTF-16 or UTF-32 text.") from None
    except ValueError:
        raise BadJson("A number here has too many digits.") from None
    if depth(value) > MAX_DEPTH:
        raise BadJson(f"This is nested more than {MAX_DEPTH} levels deep.")
    return value


def depth(value: Json) -> int:
    return sum(1 for _ in levels(value)) - 1


def levels(value: Json) -> Iterator[list[Json]]:
    """The value, then its members, then theirs. No Python code runs for each, so it is quick."""
    level = [value]
    while True:
        yield level
        kinds = set(map(type, level))
        if not any(issubclass(kind, dict | list) for kind in kinds):
            return
        in_objects = chain.from_iterable(map(dict.values, only(dict, level)))
        level = [*in_objects, *chain.from_iterable(only(list, level))]


def only(kind: type[T], values: list[Json]) -> Iterator[T]:
    return compress(values, map(isinstance, values, repeat(kind)))  # type: ignore[arg-type]


def same(left: Json, right: Json) -> bool:
    """Equality that tells 1, 1.0 and true apart, which == does not. Key order does not count."""
    return json.dumps(left, sort_keys=True) == json.dumps(right, sort_keys=True)


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def storable(text: str, limit: int) -> str:
    """Outside text as a plain column takes it: no NUL, no lone surrogate, and not too long."""
    text = text[: limit + 1].replace("\0", "\ufffd").encode("utf-8", "replace").decode()
    return text if len(text) <= limit else text[: limit - 1] + "…"


def _slip(error: json.JSONDecodeError) -> str:
    """What people often leave in JSON, and for which Python says only "Expecting value"."""
    before, rest = error.doc[: error.pos].rstrip(), error.doc[error.pos :]
    if not before and not rest:
        return "it is empty"
    if rest.startswith("```"):
        return "remove the ``` lines around it"
    if rest.startswith(("//", "/*", "#")):
        return "it cannot hold comments"
    if before.endswith(",") and rest.startswith(("]", "}")):
        return "remove the comma before the closing bracket"
    return ""


def refuse_constant(name: str) -> NoReturn:
    raise BadJson(f"{name} is not a JSON value.")


def finite(digits: str) -> float:
    number = float(digits)
    if not math.isfinite(number):
        raise BadJson(f"The number {digits[:40]} is too large.")
    return number


def _object(pairs: list[tuple[str, Json]]) -> JsonObject:
    found = dict(pairs)
    if len(found) < len(pairs):
        twice = Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise BadJson(f"The key {dump(twice[:80])} appears twice.")
    return found
