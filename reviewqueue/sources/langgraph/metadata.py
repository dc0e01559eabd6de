"""What a thread and its runs say about themselves, without what looks like a secret.

A server copies a run's settings into metadata, and those can hold keys and tokens.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from reviewqueue.lib.jsontext import JsonObject
from reviewqueue.sources.langgraph import replies
from reviewqueue.sources.langgraph.runs import CALLER, run

MAX_KEYS = 100
MOST_DROPPED = 300
KEY_LENGTH = 100

_NOISE = ("__", "langgraph_", "review_inbox_", "run_attempt")
_PERSON = re.compile(r"(_by|By|owner|user|user_?id|user_?name)$", re.IGNORECASE)
_SECRET_KEY = re.compile(
    r"secret|token|passw|passphrase|credential|cookie|authoriz|bearer|signature|private"
    r"|connection.?string|(api|access).?key|(^|[\W_])(keys?|auth|pwd|pass|pin|dsn|jwt)($|[\W_])"
)
_SECRET_VALUE = re.compile(
    r"^(sk|pk|rk|lsv2|whsec|gh[pousr]|xox[a-z])[-_]\S{8}|^(AKIA|AIza|dapi)\w{12}"
    r"|^(Bearer|Basic) \S{8,}$|eyJ[\w-]{8,}\.|-----BEGIN|://[^/\s]*:[^/\s]*@"
    r"|(?i:(key|token|secret|password|sig|signature)=)"
)
_RANDOM = re.compile(r"(?=[A-Za-z0-9+/]*\d)[A-Za-z0-9+/]{32}")


def gather(thread: object, runs: Sequence[dict[str, Any]]) -> JsonObject:
    """The runs come newest first, and the first to have a key wins over the rest and the thread."""
    found: JsonObject = {}
    for key, value in _given(thread, runs):
        if key not in found and not _why_dropped(key, value):
            found[key] = value
    # Policies look for people here, so those are the last to be left out.
    kept = sorted(found, key=lambda key: not _PERSON.search(key))[:MAX_KEYS]
    return {key: found[key] for key in kept}


def dropped(thread: object, runs: Sequence[dict[str, Any]], kept: JsonObject) -> dict[str, str]:
    """The keys whose newest value `gather` left out, each with the cause."""
    causes: dict[str, str] = {}
    for key, value in _given(thread, runs):
        if key not in causes:
            no_room = "" if key in kept else f"only {MAX_KEYS} keys are kept"
            causes[key] = _why_dropped(key, value) or no_room
    return dict(islice(((key, cause) for key, cause in causes.items() if cause), MOST_DROPPED))


def _given(thread: object, runs: Sequence[dict[str, Any]]) -> Iterator[tuple[str, Any]]:
    # Under auth, a run of ours would name the inbox as the one who started it.
    theirs = [_of_run(row) for row in runs if not run(row).markers]
    for notes in [*theirs, replies.mapping(replies.mapping(thread).get("metadata"))]:
        for key, value in notes.items():
            if replies.name(key) and value not in (None, ""):
                yield key, value


def _of_run(row: dict[str, Any]) -> dict[str, Any]:
    config = replies.mapping(replies.mapping(row.get("kwargs", row)).get("config"))
    caller = replies.mapping(config.get("configurable")).get(CALLER)
    notes = replies.mapping(config.get("metadata")) | replies.mapping(row.get("metadata"))
    return notes | {CALLER: caller}


def _why_dropped(key: str, value: object) -> str:
    if key != CALLER and key.startswith(_NOISE):
        return "the name is the server's own"
    if len(key) > KEY_LENGTH:
        return f"its name is over {KEY_LENGTH} characters"
    if not (isinstance(value, int | float) or replies.name(value)):
        return "only numbers, true, false and one line of up to 200 characters are kept"
    return "its name or its value looks like a secret" if _looks_secret(key, value) else ""


def _looks_secret(key: str, value: object) -> bool:
    text = value if isinstance(value, str) else ""
    if _SECRET_VALUE.search(text):
        return True
    if _PERSON.search(key):
        return False  # A person's id can look random, and its key can say "authorized".
    words = re.sub("(?<=[a-z])(?=[A-Z])", "_", key).lower()
    return bool(_SECRET_KEY.search(words) or _RANDOM.search(text))
