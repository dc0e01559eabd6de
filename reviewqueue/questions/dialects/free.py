"""Any other payload: shown whole, and answered with whatever value the reviewer gives."""

from reviewqueue.lib.jsontext import Json, dump
from reviewqueue.questions.form import DialectInput, Form
from reviewqueue.questions.model import Asks, Choice, Part, Question
from reviewqueue.questions.wording import action_name, outline

OPTION_KEYS = ("options", "choices", "actions", "allowed_actions", "allowed_responses")
MAX_SUGGESTIONS = 50


def read(seen: DialectInput, reason: str = "") -> Form:
    """The reason says why a contract or a rule that seemed to apply does not."""
    laid_out = outline(seen)
    submit = Choice(
        "submit", "Send", asks=Asks.VALUE, hint=reason, suggestions=_suggestions(seen.payload)
    )
    question = Question(
        "free",
        laid_out.title,
        (Part(action_name(seen.payload), laid_out.args, (submit,)),),
        laid_out.description,
        details=None if seen.schema is None else {"response_schema": seen.schema},
        recognised=False,
    )
    return Form(question, lambda answers, reviewer: answers[0].value)


def _suggestions(payload: Json) -> tuple[Json, ...]:
    for key in OPTION_KEYS:
        options = payload.get(key) if isinstance(payload, dict) else None
        if options and isinstance(options, list | dict):
            return tuple({dump(each): each for each in list(options)[:MAX_SUGGESTIONS]}.values())
    return ()
