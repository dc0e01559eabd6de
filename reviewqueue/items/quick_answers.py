"""When an item can be answered by a shortcut key, in bulk or in Slack, and with which choice."""

from collections.abc import Callable

from reviewqueue.models import Item
from reviewqueue.questions.model import Answer, Asks, Choice, Part, Question, Tone

HAS_A_WARNING = "It has a warning to read first."
_TEXTS = (Asks.TEXT, Asks.OPTIONAL_TEXT)


def why_not(item: Item) -> str:
    """Blank when shortcuts apply to it."""
    if not item.recognised:
        return "The inbox does not know what this graph reads as yes or no."
    if item.copied:
        return "Its thread is a copy, and approving the original too would act twice."
    if item.repeat_of:
        return "The same call may already have run, so it must be reviewed individually."
    if item.repeated:
        return "It was already answered and executed once, so it must be reviewed individually."
    return ""


def why_not_in_slack(item: Item) -> str:
    """Blank when neither the item nor its inbox rules out deciding it in Slack."""
    if not item.inbox.decide_in_slack:
        return "Deciding in Slack is off for this inbox."
    if item.content.warnings.real() != "[]" or item.thread.blocked_by:
        return HAS_A_WARNING
    return why_not(item)


def approval(part: Part) -> Choice | None:
    return _only(part, lambda choice: choice.tone == Tone.YES and choice.asks == Asks.NOTHING)


def refusal(part: Part) -> Choice | None:
    return _only(
        part, lambda choice: choice.tone == Tone.NO and choice.asks in (Asks.NOTHING, *_TEXTS)
    )


def keys(part: Part) -> dict[str, str]:
    """By choice id. A key goes to a choice only where there is no doubt which is meant."""
    ignore = part.choice("ignore")
    reply = _only(part, lambda choice: choice.asks in _TEXTS and choice.tone != Tone.NO)
    named = {
        "a": approval(part),
        "e": _only(part, lambda choice: choice.asks == Asks.ARGS),
        "r": (refusal(part) if refusal(part) != ignore else None) or reply,
        "i": ignore,
    }
    found = {choice.id: key for key, choice in named.items() if choice}
    others = [choice.id for choice in part.choices if choice.id not in found]
    return found | dict(zip(others, "123456789", strict=False))


def uniform_answers(question: Question, *, approve: bool, reason: str = "") -> list[Answer] | None:
    """The same verdict on every part, if each has one."""
    choices = [(approval if approve else refusal)(part) for part in question.parts]
    answers = [
        Answer(choice.id, text=reason if reason and choice.asks in _TEXTS else None)
        for choice in choices
        if choice
    ]
    return answers if answers and len(answers) == len(choices) else None


def _only(part: Part, wanted: Callable[[Choice], bool]) -> Choice | None:
    found = [choice for choice in part.choices if wanted(choice)]
    return found[0] if len(found) == 1 else None
