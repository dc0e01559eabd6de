"""Writes the stored set-up as TOML, with the name of a variable in place of each secret."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

import tomlkit
from django.utils.text import slugify

from inbox.config.stored import JsonText, Secret, Table
from reviewqueue.lib import jsontext

HEADING = """\
# Review Inbox's set-up. Apply it with: review-inbox config apply FILE --dry-run
# Each key that ends in _env names the environment variable that holds a secret.

"""


def as_toml(document: Table) -> str:
    names = variables(document)

    def written(value: Any, key: str = "") -> Any:
        match value:
            case Secret():
                return names[value]
            case JsonText():
                return _json_text(value)
            case dict():
                return {name: written(it, name) for name, it in value.items() if it is not None}
            case [*definitions] if key == "policies" and not _fits_toml(definitions):
                return written([JsonText(each) for each in definitions])
            case [JsonText(), *_]:
                texts = tomlkit.array()
                texts.extend(map(written, value))
                return texts.multiline(True)
            case list():
                return list(map(written, value))
        return value

    return HEADING + tomlkit.dumps(written(document))


def variables(document: Table) -> dict[Secret, str]:
    """Two secrets never share a name, or one would be sent to the other's host."""
    stems = {each: _stem(each.words) for each in _secrets(document)}
    uses = Counter(stems.values())
    return {
        secret: stem if uses[stem] == 1 else f"{stem}_{jsontext.digest(secret.words)[:8].upper()}"
        for secret, stem in stems.items()
    }


def _stem(words: tuple[str, ...]) -> str:
    return re.sub(r"[-_]+", "_", slugify(" ".join(["inbox", *words]))).upper()[:250]


def _secrets(value: Any) -> Iterator[Secret]:
    if isinstance(value, Secret):
        yield value
    elif isinstance(value, dict):
        for each in value.values():
            yield from _secrets(each)


def _fits_toml(value: Any) -> bool:
    """JSON can hold half a surrogate pair."""
    return not re.search("[\ud800-\udfff]", json.dumps(value, ensure_ascii=False))


def _json_text(definition: JsonText) -> Any:
    """Between triple single quotes, in which TOML changes nothing, so it can be copied out."""
    text = re.sub(r"[^ -~\n]|'(?='')", _escaped, jsontext.pretty(definition))
    return tomlkit.string(f"\n{text}", literal=True, multiline=True)


def _escaped(found: re.Match[str]) -> str:
    if found[0] == "'":
        return r"\u0027"
    return found[0] if found[0].isprintable() else json.dumps(found[0])[1:-1]
