"""Text that names its answers: "(yes/no)", "[y/n]", or "- **key**: meaning" lines."""

import re
import unicodedata
from collections.abc import Sequence

from reviewqueue.lib.jsontext import Json
from reviewqueue.questions.dialects.answer_words import STRICT, WIDE, Vocabulary
from reviewqueue.questions.dialects.free import OPTION_KEYS
from reviewqueue.questions.form import Checked, DialectInput, Form
from reviewqueue.questions.messages import with_messages_as_text
from reviewqueue.questions.model import Asks, Choice, Part, Question, Tone
from reviewqueue.questions.wording import (
    PROMPT_KEYS,
    action_name,
    label_for,
    one_line,
    outline,
    texts_under,
)

_LIST_LINE = re.compile(r"\s*[-*•] ")
_OTHER = Choice("submit", "Other answer", asks=Asks.VALUE)


def read(seen: DialectInput) -> Form | None:
    choices = _agreed(seen.payload, STRICT)
    if not choices:
        choices = _agreed(with_messages_as_text(seen.payload, PROMPT_KEYS), WIDE)
        if not choices or _OTHER.id in _ids(choices):
            return None
        choices += (_OTHER,)
    laid_out = outline(seen)
    part = Part(action_name(seen.payload), laid_out.args, choices)
    return Form(Question("named_answers", laid_out.title, (part,), laid_out.description), _write)


def _write(answers: Sequence[Checked], reviewer: str) -> Json:
    return answers[0].value if answers[0].choice == _OTHER else answers[0].choice.id


def _agreed(payload: Json, known: Vocabulary) -> tuple[Choice, ...]:
    texts = texts_under(payload, PROMPT_KEYS).values() if isinstance(payload, dict) else [payload]
    named = [found for text in texts if isinstance(text, str) for found in _named(text, known)]
    if not named or any(_ids(each) != _ids(named[0]) for each in named):
        return ()
    return () if isinstance(payload, dict) and _lists_others(payload, _ids(named[0])) else named[0]


def _named(text: str, known: Vocabulary) -> list[tuple[Choice, ...]]:
    lines = [line for line in text.splitlines() if line.strip()]
    if not lines or re.match(r"\s*(\[\s*)?\{", text):  # JSON that could not be decoded.
        return []
    return [choices for choices in (*_slashed(lines, known), _bulleted(lines, known)) if choices]


def _slashed(lines: list[str], known: Vocabulary) -> list[tuple[Choice, ...]]:
    """Only the first and last lines ask. Those between may quote someone else's question."""
    found = []
    for line in dict.fromkeys((lines[0], lines[-1])):
        if line.lstrip().startswith(">"):
            continue
        for match in known.slashed.finditer(line[-2000:]):
            words = [word.strip().strip("'\"`") for word in re.split("[/\uff0f]", match[1])]
            choices = _verdict_choices(words, known)
            if choices and known.alternative.search(match.string[match.end() :]):
                return []  # "(yes/no), or say what to change": buttons would leave an answer out.
            asks = re.search(r"[?\uff1f]\s*$", match.string[: match.start()])
            if asks or any(choice.tone != Tone.NEUTRAL for choice in choices):
                found.append(choices)  # Elsewhere "(S/N)" is a serial number.
    return found


def _verdict_choices(words: list[str], known: Vocabulary) -> tuple[Choice, ...]:
    lowered = [unicodedata.normalize("NFC", word.lower()) for word in words]
    pairs = (each for each in (*known.verdicts, *known.toneless) if set(each) <= set(lowered))
    pair = next(pairs, None)
    if pair is None or len(set(lowered)) < len(words):
        return ()
    if sum(word != word.lower() for word in words) == 1:
        # The capital in "[y/N]" marks the default; it is not a spelling.
        words = [word.lower() for word in words]
    tones = {pair[0]: Tone.YES, pair[1]: Tone.NO} if pair in known.verdicts else {}
    labels = {"y": "Yes", "n": "No"} if tones else {}
    return tuple(
        Choice(word, labels.get(low) or label_for(word), tones.get(low, Tone.NEUTRAL))
        for word, low in zip(words, lowered, strict=True)
    )


def _bulleted(lines: list[str], known: Vocabulary) -> tuple[Choice, ...]:
    """The list that ends the text, or that only one more line follows."""
    end = len(lines) if _LIST_LINE.match(lines[-1]) else len(lines) - 1
    start = end
    while start and _LIST_LINE.match(lines[start - 1]):
        start -= 1
    bullets = [match for line in lines[start:end] if (match := known.bullet.fullmatch(line))]
    if len({match[1] for match in bullets}) < max(end - start, 2):
        return ()
    if not any(known.invites.search(line) for line in (*lines[:start][-1:], *lines[end:])):
        return ()
    return tuple(Choice(each[1], label_for(each[1]), hint=one_line(each[2])) for each in bullets)


def _ids(choices: tuple[Choice, ...]) -> list[str]:
    return sorted(choice.id for choice in choices)


def _lists_others(payload: dict[str, Json], ids: list[str]) -> bool:
    listed = (payload.get(key) for key in OPTION_KEYS)
    return any(isinstance(each, list | dict) and sorted(map(str, each)) != ids for each in listed)
