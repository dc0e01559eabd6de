"""Names a place in the file, so that every error and every change says which key it is about."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager

from reviewqueue.lib.errors import Invalid, Refused

Key = tuple[str | int, ...]


def written(key: Key) -> str:
    """As TOML writes it. The entries of a list are counted from 1."""
    return "".join(map(_step, key)).removeprefix(".")


def refusal(key: Key, cause: object) -> Invalid:
    return Invalid(f"{written(key)}: {cause}")


@contextmanager
def at(key: Key) -> Iterator[None]:
    try:
        yield
    except Refused as error:
        raise refusal(key + _field_of(error, key), error) from None


def _field_of(error: Refused, key: Key) -> Key:
    """The pages' name for the field, where the file has a key for it."""
    field = getattr(error, "field", None)
    if field == "members" and key[-1] == "agents":
        return ()
    if not field or field in ("slug", "username", key[-1]):
        return ()
    if field in ("api_key", "headers", "oauth_client_secret", "signing_secret") or (
        field == "url" and "channels" in key[2:3]
    ):
        field += "_env"
    return tuple(re.split(r"\.|(?<=^oauth)_|(?<=^callback)_", re.sub(r"\[.*", "", field)))


def _step(part: str | int) -> str:
    if isinstance(part, int):
        return f"[{part + 1}]"
    bare = re.fullmatch(r"[A-Za-z0-9_-]+", part)
    return "." + (part if bare else json.dumps(part[:200], ensure_ascii=False))
