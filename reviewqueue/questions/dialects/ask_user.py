"""The ask_user tool of deepagents: one or more questions, each answered with a string."""

import json
from collections.abc import Sequence

from reviewqueue.lib.jsontext import Json, JsonObject
from reviewqueue.questions.form import Checked, DialectInput, Form, NearMiss, objects, without
from reviewqueue.questions.model import Asks, Choice, Part, Question
from reviewqueue.questions.wording import choice_ids, headline, one_line, shown


def read(seen: DialectInput) -> Form | None:
    payload = seen.payload
    if not isinstance(payload, dict) or payload.get("type") != "ask_user":
        return None
    asked = objects(payload.get("questions"), "questions")
    parts, options = zip(*(_part(n, each) for n, each in enumerate(asked, 1)), strict=True)
    first = headline(parts[0].description) or "Question"
    title = first if len(parts) == 1 else one_line(f"{len(parts)} questions: {first}")

    def write(answers: Sequence[Checked], reviewer: str) -> Json:
        pairs = zip(options, answers, strict=True)
        return {"answers": [_as_string(by_id, answer) for by_id, answer in pairs]}

    details = without(payload, "type", "questions") or None
    return Form(Question("ask_user", title, parts, details=details), write, list(options))


def _as_string(options: dict[str, str], answer: Checked) -> str:
    if answer.choice.asks is Asks.VALUE:
        return json.dumps(answer.value, ensure_ascii=False)  # The tool decodes the list itself.
    return options.get(answer.choice.id, answer.text)


def _several(values: list[str], required: bool) -> tuple[Choice, ...]:
    def listing(entry: JsonObject) -> JsonObject:
        return {"type": "array", "items": entry, "uniqueItems": True, "minItems": int(required)}

    listed: JsonObject = {"type": "string", "enum": [*values]}
    own: JsonObject = {"type": "string", "pattern": r"\S"}
    return (
        Choice("submit", "Answer", asks=Asks.VALUE, schema=listing(listed)),
        Choice("other", "Other answers", asks=Asks.VALUE, schema=listing(own)),
    )


def _part(number: int, asked: JsonObject) -> tuple[Part, dict[str, str]]:
    """The part, and the value behind each of its options by id."""
    text, kind, required = asked.get("question"), asked.get("type"), asked.get("required", True)
    if not isinstance(text, str) or not isinstance(required, bool):
        raise NearMiss("a question lacks its text, or its required is neither true nor false")
    if kind not in ("text", "multiple_choice", "multi_select"):
        raise NearMiss(f"a question has the unknown type {shown(kind)}")
    listed = objects(asked.get("choices"), "choices") if kind != "text" else []
    values = [value for each in listed if isinstance(value := each.get("value"), str)]
    if len(set(values)) < len(listed):
        raise NearMiss("a question's choices lack a value or repeat one")
    args = without(asked, "question", "type", "required")
    if kind == "multi_select":
        if listed == [{"value": value} for value in values]:
            args = without(args, "choices")  # The form says it all.
        return Part(f"Question {number}", args, _several(values, required), text), {}
    options = dict(zip(choice_ids(values, taken=["submit"]), values, strict=True))
    choices = (
        *(Choice(key, one_line(value) or shown(value)) for key, value in options.items()),
        # The tool always lets a person write an answer of their own.
        Choice(
            "submit",
            "Another answer" if options else "Answer",
            asks=Asks.TEXT if required else Asks.OPTIONAL_TEXT,
        ),
    )
    if not args.get("choices") or listed == [{"value": each.label} for each in choices[:-1]]:
        args = without(args, "choices")  # The buttons say it all.
    return Part(f"Question {number}", args, choices, text), options
