"""Text that names its answers: "(yes/no)", "[y/n]", or "- **key**: meaning" lines."""

import re

from reviewqueue.lib.jsontext import Json
from reviewqueue.questions.dialects.free import OPTION_KEYS
from reviewqueue.questions.form import DialectInput, Form
from reviewqueue.questions.model import Choice, Part, Question, Tone
from reviewqueue.questions.wording import (
    PROMPT_KEYS,
    action_name,
    label_for,
    one_line,
    outline,
    texts_under,
)

# Only these pairs make a list of answers: "(km/h)" and "(and/or)" do not. Nor does
# "(true/false)", which may mean booleans.
_VERDICTS = (
    ("yes", "no"), ("y", "n"), ("approve", "reject"), ("approve", "deny"), ("accept", "reject"),
    ("approved", "rejected"), ("confirm", "cancel"),
)  # fmt: skip
_WORD = r"""['"`]?\w{1,30}['"`]?"""
_SLASHED = re.compile(rf"[(\[] ?({_WORD}(?: ?/ ?{_WORD}){{1,7}}) ?[)\]]")
_BULLET = re.compile(r"\s{0,3}[-*•] +\*\*(\w[\w-]{0,39})(?:\*\*:|:\*\*) +(\S.*)")
_LIST_LINE = re.compile(r"\s*[-*•] ")
# A list of facts looks just like a list of answers, so the words beside it must ask for one.
_INVITES = re.compile(
    r"\b(pick|choose|select|options|choices|which|prefer|(how|what) (would|should|do) (you|i|we)"
    r"|(reply|answer|respond) with)\b(?! whether)",
    re.IGNORECASE,
)


def read(seen: DialectInput) -> Form | None:
    payload = seen.payload
    texts = texts_under(payload, PROMPT_KEYS).values() if isinstance(payload, dict) else [payload]
    named = [found for text in texts if isinstance(text, str) for found in _named(text)]
    if not named or any(_ids(each) != _ids(named[0]) for each in named):
        return None
    if isinstance(payload, dict) and _lists_others(payload, _ids(named[0])):
        return None
    laid_out = outline(seen)
    part = Part(action_name(payload), laid_out.args, named[0])
    question = Question("named_answers", laid_out.title, (part,), laid_out.description)
    return Form(question, lambda answers, reviewer: answers[0].choice.id)


def _named(text: str) -> list[tuple[Choice, ...]]:
    lines = [line for line in text.splitlines() if line.strip()]
    if not lines or re.match(r"\s*(\[\s*)?\{", text):  # JSON that could not be decoded.
        return []
    return [choices for choices in (*_slashed(lines), _bulleted(lines)) if choices]


def _slashed(lines: list[str]) -> list[tuple[Choice, ...]]:
    """Only the first and last lines ask. Those between may quote someone else's question."""
    found = []
    for line in dict.fromkeys((lines[0], lines[-1])):
        if line.lstrip().startswith(">"):
            continue
        for match in _SLASHED.finditer(line[-2000:]):
            choices = _verdict_choices([word.strip(" '\"`") for word in match[1].split("/")])
            if choices and re.search(r"\bor\b", match.string[match.end() :], re.IGNORECASE):
                return []  # "(yes/no), or say what to change": buttons would leave an answer out.
            found.append(choices)
    return found


def _verdict_choices(words: list[str]) -> tuple[Choice, ...]:
    lowered = [word.lower() for word in words]
    pair = next((each for each in _VERDICTS if set(each) <= set(lowered)), None)
    if pair is None or len(set(lowered)) < len(words):
        return ()
    if sum(word != word.lower() for word in words) == 1:
        words = lowered  # The capital in "[y/N]" marks the default; it is not a spelling.
    tones = {pair[0]: Tone.YES, pair[1]: Tone.NO}
    labels = {"y": "Yes", "n": "No"}
    return tuple(
        Choice(word, labels.get(low) or label_for(word), tones.get(low, Tone.NEUTRAL))
        for word, low in zip(words, lowered, strict=True)
    )


def _bulleted(lines: list[str]) -> tuple[Choice, ...]:
    """The list that ends the text, or that only one more line follows."""
    end = len(lines) if _LIST_LINE.match(lines[-1]) else len(lines) - 1
    start = end
    while start and _LIST_LINE.match(lines[start - 1]):
        start -= 1
    bullets = [match for line in lines[start:end] if (match := _BULLET.fullmatch(line))]
    if len({match[1] for match in bullets}) < max(end - start, 2):
        return ()
    if not any(_INVITES.search(line) for line in (*lines[:start][-1:], *lines[end:])):
        return ()
    return tuple(Choice(each[1], label_for(each[1]), hint=one_line(each[2])) for each in bullets)


def _ids(choices: tuple[Choice, ...]) -> list[str]:
    return sorted(choice.id for choice in choices)


def _lists_others(payload: dict[str, Json], ids: list[str]) -> bool:
    listed = (payload.get(key) for key in OPTION_KEYS)
    return any(isinstance(each, list | dict) and sorted(map(str, each)) != ids for each in listed)
