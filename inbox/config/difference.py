"""What differs between two stored set-ups, a line for each key. No line holds a secret."""

import json
from collections.abc import Iterator
from typing import Any

from inbox.config.keys import Key, written
from inbox.config.stored import JsonText, Secret


def lines(before: Any, after: Any, key: Key = ()) -> Iterator[str]:
    if _is_table(before) and _is_table(after):
        yield from _of_tables(before, after, key)
    elif _shown(before) != _shown(after) or before != after:
        if before is None:
            yield f"+ {written(key)} = {_shown(after)}"
        elif after is None:
            yield f"- {written(key)} = {_shown(before)}"
        elif isinstance(after, Secret):
            yield f"~ {written(key)}: the secret is replaced"
        else:
            yield f"~ {written(key)}: {_shown(before)} -> {_shown(after)}"


def _of_tables(before: Any, after: Any, key: Key) -> Iterator[str]:
    old, new = _by_name(before) or {}, _by_name(after) or {}
    found = [
        line for name in new | old for line in lines(old.get(name), new.get(name), (*key, name))
    ]
    if isinstance(after, list):
        appended = [name for name in old | new if name in new]
        if list(new) != appended:
            found.append(f"~ {written(key)}: the order becomes {_shown(list(new))}")
    elif not found and (before is None) != (after is None):
        found.append(f"{'-' if after is None else '+'} {written(key)}")
    elif not found and isinstance(after, JsonText) and _shown(before) != _shown(after):
        # A null, or the order of keys, can be part of what a rule sends.
        found.append(f"~ {written(key)}: {_shown(before)} -> {_shown(after)}")
    yield from found


def _is_table(value: Any) -> bool:
    return _by_name(value) is not None


def _by_name(value: Any) -> dict[str, Any] | None:
    """A table's keys, or a list's entries if each has a name of its own."""
    if value is None or isinstance(value, dict):
        return value or {}
    if not (isinstance(value, list) and value and all(isinstance(it, dict) for it in value)):
        return None
    named = {each.get("name"): each for each in value if isinstance(each.get("name"), str)}
    return named if len(named) == len(value) else None


def _shown(value: Any) -> str:
    return "(a secret)" if isinstance(value, Secret) else json.dumps(value, ensure_ascii=False)
