"""Python values as JSON, the same in every process, so that a restart pushes the same payload."""

import dataclasses
import hashlib
import json
import math
from collections.abc import Mapping, Set
from datetime import date, time
from decimal import Decimal
from enum import Enum
from pathlib import PurePath
from typing import Any
from uuid import UUID

from .errors import NotJson

MAX_DEPTH = 100


def plain(value: Any, place: str, depth: int = 0) -> Any:
    """`place` names the value in an error. Nothing falls back to repr(), which can hide a field."""
    if depth > MAX_DEPTH:
        raise NotJson(f"{place[:80]}… holds itself, or is more than {MAX_DEPTH} levels deep.")
    match value:
        case Enum():
            return plain(value.value, place, depth)
        case float() if not math.isfinite(value):
            raise NotJson(f"{place} is {value}, which JSON cannot hold. Send it as text.")
        case None | bool() | int() | float() | str():
            return value
        case date() | time():
            return value.isoformat()
        case Decimal() | UUID() | PurePath():
            return str(value)
        case Mapping():
            return _object(value, place, depth)
        case list() | tuple():
            return [plain(each, f"{place}[{n}]", depth + 1) for n, each in enumerate(value)]
        case Set():
            return sorted(plain(list(value), place, depth), key=json.dumps)
    if not isinstance(value, type):
        if hasattr(value, "model_dump"):
            return plain(_dumped(value, place), place, depth)
        if dataclasses.is_dataclass(value):
            fields = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
            return _object(fields, place, depth)
    raise NotJson(
        f"{place} is of type {type(value).__name__}, which has no JSON form. "
        "Turn it into text, numbers, lists or dicts."
    )


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:32]


def _object(value: Mapping[Any, Any], place: str, depth: int) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, each in value.items():
        encoded = plain(key, f"A key of {place}", depth + 1)
        name = encoded if isinstance(encoded, str) else json.dumps(encoded)
        if name in found:
            raise NotJson(f"{place} has two keys that are both {name!r} in JSON. Rename one.")
        found[name] = plain(each, f"{place}[{key!r}]", depth + 1)
    return found


def _dumped(model: Any, place: str) -> Any:
    try:
        return model.model_dump(mode="json")
    except ValueError as error:
        raise NotJson(f"{place} cannot be written as JSON: {error}") from error
