"""A rule's `when`, derived from one payload so that it matches the next of the same kind."""

import re
from itertools import islice

from reviewqueue.lib.jsontext import Json, JsonObject
from reviewqueue.questions.cel.expression import literal
from reviewqueue.questions.form import DialectInput
from reviewqueue.questions.wording import PROMPT_KEYS, texts_under

# Keys whose value says which question this is, and not what it is about.
_TAGS = ("type", "kind", "action", "stage", "step", "interrupt_type", "node_id")
_RESERVED = (
    "as", "break", "const", "continue", "else", "false", "for", "function", "if", "import", "in",
    "let", "loop", "namespace", "null", "package", "return", "true", "var", "void", "while",
)  # fmt: skip
_MAX_KEYS = 30
_MAX_WORDS = 12
# A word that stands alone, and so is no part of an address, a file name or an id.
_WORD = re.compile(r"(?<![^\s(*])[^\W\d_]+(?:['\u2019-][^\W\d_]+)*(?=[.,:;!?)*]*(?:\s|$))")
# These say nothing about which question it is.
_COURTESIES = (
    "a", "an", "are", "can", "could", "dear", "do", "hello", "hi", "i", "is", "it", "kindly",
    "like", "may", "ok", "okay", "please", "shall", "should", "that", "the", "this", "to", "want",
    "we", "what", "which", "will", "would", "you", "your",
)  # fmt: skip


def member(owner: str, key: str) -> str:
    plain = re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", key) and key not in _RESERVED
    return f"{owner}.{key}" if plain else f"{owner}[{literal(key)}]"


def when(seen: DialectInput, words: str) -> str:
    """The words, if there are any, must be in the question's text."""
    tests = [f"node == {literal(seen.node)}"] if seen.node else []
    tests += _shape("payload", seen.payload)
    if words and (found := prompt(seen.payload)):
        tests.append(f"{found[0]}.contains({literal(words)})")
    return " && ".join(tests)


def prompt(payload: Json) -> tuple[str, str] | None:
    """The expression for the payload's own wording, and that wording."""
    if isinstance(payload, str):
        return "payload", payload
    texts = texts_under(payload, PROMPT_KEYS) if isinstance(payload, dict) else {}
    return next(((member("payload", key), text) for key, text in texts.items()), None)


def telling_words(seen: DialectInput) -> str:
    """The question's fixed wording, unless a tag says which it is. One node can ask several.

    Too many words only leave a question untaught. Too few give another one the wrong buttons.
    """
    found = prompt(seen.payload)
    if not found or (isinstance(seen.payload, dict) and _tags(seen.payload)):
        return ""
    lines = found[1].strip().splitlines() or [""]
    line = (lines[-1] if lines[-1].endswith((":", "?")) else lines[0])[:200]
    best = max(_phrases(line), key=_weight, default=[])
    if _weight(best):
        return line[best[0].start() : best[-1].end()]
    plain = "".join(each if each.isprintable() else "…" for each in line)
    return max(re.findall(r"[^\d…]+", plain), key=len, default="").strip()


def _phrases(line: str) -> list[list[re.Match[str]]]:
    """Runs of words. Names and amounts change from one question to the next, so they end a run."""
    phrases: list[list[re.Match[str]]] = []
    for word in _WORD.finditer(line):
        opens_sentence = line[: word.start()].rstrip(" *#>-")[-1:] in ("", ".", "!", "?")
        if word[0][0].isupper() and word[0] != "I" and not opens_sentence:
            continue
        if phrases and line[phrases[-1][-1].end() : word.start()] == " ":
            phrases[-1].append(word)
        else:
            phrases.append([word])
    return [phrase[:_MAX_WORDS] for phrase in phrases]


def _weight(phrase: list[re.Match[str]]) -> int:
    return sum(word[0].lower() not in _COURTESIES for word in phrase)


def _shape(name: str, value: Json) -> list[str]:
    if isinstance(value, list):
        first = _shape(f"{name}[0]", value[0]) if value else []
        # A rule answers one request, so it must leave a list of several alone.
        if value and isinstance(value[0], dict) and "action_request" in value[0]:
            first.insert(0, f"size({name}) == {len(value)}")
        return [f"type({name}) == list", *first]
    if not isinstance(value, dict):
        if isinstance(value, str):
            return [f"type({name}) == string"]
        if isinstance(value, int | float) and not isinstance(value, bool):
            return [f"type({name}) in [int, double]"]
        return [f"{name} == {literal(value)}"]
    keys: list[Json] = list(islice(value, _MAX_KEYS))
    tests = [f"type({name}) == map", f"size({name}) == {len(value)}"]
    if keys:
        tests.append(f"{literal(keys)}.all(key, key in {name})")
    tests += [f"{member(name, key)} == {literal(tag)}" for key, tag in _tags(value).items()]
    match value:
        case {"action_request": {"action": str(action)}}:
            tests.append(f"{name}.action_request.action == {literal(action)}")
    return tests


def _tags(payload: JsonObject) -> dict[str, str]:
    texts = texts_under(payload, _TAGS)
    return {key: text for key, text in texts.items() if re.fullmatch(r"[\w.:-]{1,60}", text)}
