"""Titles, labels and ids, made from whatever text a payload holds."""

import json
import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from reviewqueue.lib.jsontext import Json, JsonObject
from reviewqueue.lib.markup import without_emphasis
from reviewqueue.questions.form import DialectInput, without
from reviewqueue.questions.messages import with_messages_as_text

TITLE_LENGTH = 120
ID_LENGTH = 64
# Where graphs put the words that are meant for a person, likeliest first.
PROMPT_KEYS = (
    "question", "message", "prompt", "instruction", "instructions", "query", "text", "description",
)  # fmt: skip
_TITLE_KEYS = ("title", "task", *PROMPT_KEYS)
# These may hold the very thing under review, such as SQL, whose asterisks Markdown would eat.
_VERBATIM_KEYS = ("query", "text")
_JOINERS = "\u200c\u200d"  # Invisible, but Persian words and emoji need them.


@dataclass(frozen=True)
class Outline:
    """A payload of no known shape, laid out for reading. Together these hold all of it."""

    title: str
    description: str
    args: JsonObject


def one_line(text: str, length: int = TITLE_LENGTH) -> str:
    """Short, and free of what a database refuses or what could disguise the words."""
    line = " ".join(text.strip()[: length * 20].split())
    if len(line) > length:
        line = line[: length - 1].rstrip() + "…"
    return "".join(
        "\ufffd"
        if unicodedata.category(each) in ("Cc", "Cf", "Cs") and each not in _JOINERS
        else each
        for each in line
    )


def headline(markdown: str) -> str:
    """The first line that says something, without its heading and bold marks."""
    line = next((each for each in markdown[:4000].splitlines() if re.search(r"\w", each)), "")
    return one_line(without_emphasis(re.sub(r"^\s*#{1,6}\s+", "", line), "**"))


def shown(value: Json, length: int = 60) -> str:
    """A value as a message quotes it."""
    return one_line(json.dumps(value, ensure_ascii=False), length)


def label_for(word: str) -> str:
    spaced = one_line(word.replace("_", " "))
    return spaced[:1].upper() + spaced[1:]


def actions_title(names: Sequence[str]) -> str:
    listed = ", ".join(dict.fromkeys(names))
    return one_line(listed if len(names) == 1 else f"{len(names)} actions: {listed}") or "Action"


def choice_ids(words: Iterable[str], taken: Collection[str] = ()) -> list[str]:
    """Each word as its own id, unless it is taken or would not survive a web form."""
    words = list(words)
    used, spoken_for, ids = set(taken), set(words), []
    for number, word in enumerate(words, 1):
        if not word or word in used or word != one_line(word, ID_LENGTH):
            word = f"option-{number}"
            while word in used or word in spoken_for:
                word += "-"
        used.add(word)
        ids.append(word)
    return ids


def outline(seen: DialectInput) -> Outline:
    payload = with_messages_as_text(seen.payload, _TITLE_KEYS)
    untitled = one_line(f"Question from {seen.node}" if seen.node else "Question")
    if isinstance(payload, str) and payload.strip():
        title = headline(payload) or untitled
        return Outline(title, "" if title == payload else payload, {})
    if not isinstance(payload, dict):
        title = one_line(action_name(payload)) or untitled
        return Outline(title, "", {} if payload is None else {"value": payload})
    texts = texts_under(payload, _TITLE_KEYS)
    if not texts:
        kind = action_name(payload) or texts_under(payload, ["type"]).get("type", "")
        return Outline(label_for(kind) or untitled, "", payload)
    title = headline(next(iter(texts.values()))) or untitled
    in_title = [key for key, text in texts.items() if text == title][:1]
    in_description = [key for key in texts if key not in (*in_title, *_VERBATIM_KEYS)][:1]
    description = texts[in_description[0]] if in_description else ""
    return Outline(title, description, without(payload, *in_title, *in_description))


def texts_under(payload: JsonObject, keys: Sequence[str]) -> dict[str, str]:
    return {key: text for key in keys if isinstance(text := payload.get(key), str) and text.strip()}


def action_name(payload: Json) -> str:
    """What a payload of no known shape calls its action, so that policies can still name it."""
    match payload:
        case (
            [{"action_request": {"action": str(name)}}]
            | {"action_request": {"action": str(name)}}
            | {"action_requests": [{"name": str(name)}]}
            | {"tool_call": {"name": str(name)}}
            | {"name": str(name), "args": _}
            | {"action": str(name)}
        ):
            return name
    return ""
