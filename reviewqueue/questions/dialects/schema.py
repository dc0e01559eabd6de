"""Any payload that comes with a JSON Schema for its answer."""

from reviewqueue.questions.form import SCHEMA_KEYS, DialectInput, Form
from reviewqueue.questions.model import Asks, Choice, Part, Question
from reviewqueue.questions.wording import action_name, outline


def read(seen: DialectInput) -> Form | None:
    if seen.schema is None:
        return None
    laid_out = outline(seen)
    args = {
        key: value
        for key, value in laid_out.args.items()
        if not (key in SCHEMA_KEYS and value == seen.schema)
    }
    submit = Choice("submit", "Send", asks=Asks.VALUE, schema=seen.schema)
    question = Question(
        "schema",
        laid_out.title,
        (Part(action_name(seen.payload), args, (submit,)),),
        laid_out.description,
    )
    return Form(question, lambda answers, reviewer: answers[0].value)
