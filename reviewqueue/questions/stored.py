"""Questions and answers as plain JSON.

History keeps these for ever, so a key is never renamed and a new key needs a default here.
"""

from typing import Any, cast

from reviewqueue.lib.jsontext import Json, JsonObject
from reviewqueue.questions.model import (
    Answer,
    Asks,
    Choice,
    InvalidAnswer,
    Missing,
    Part,
    Problem,
    Question,
    Tone,
)
from reviewqueue.questions.wording import shown


def question_to_json(question: Question) -> JsonObject:
    return {
        "dialect": question.dialect,
        "title": question.title,
        "description": question.description,
        "parts": [_part_to_json(part) for part in question.parts],
        "details": question.details,
        "recognised": question.recognised,
        "rule": question.rule,
    }


def question_from_json(stored: Json) -> Question:
    """Reads what question_to_json wrote; it is not for JSON from outside."""
    fields = cast("dict[str, Any]", stored)
    return Question(
        dialect=fields["dialect"],
        title=fields["title"],
        parts=tuple(_part_from_json(part) for part in fields["parts"]),
        description=fields.get("description", ""),
        details=fields.get("details"),
        recognised=fields.get("recognised", True),
        rule=fields.get("rule", ""),
    )


def answer_to_json(answer: Answer) -> JsonObject:
    """The API's form, which parse_answers reads."""
    stored: JsonObject = {"choice": answer.choice}
    if answer.args is not None:
        stored["args"] = answer.args
    if answer.text is not None:
        stored["text"] = answer.text
    if answer.value is not Missing.VALUE:
        stored["value"] = answer.value
    return stored


def parse_answers(answers: Json) -> list[Answer]:
    if not isinstance(answers, list):
        raise InvalidAnswer(Problem('"answers" must be a list, with one answer for each part.'))
    return [_parse_answer(answer, part) for part, answer in enumerate(answers)]


def _parse_answer(answer: Json, part: int) -> Answer:
    def invalid(message: str, field: str = "") -> InvalidAnswer:
        return InvalidAnswer(Problem(f"Answer {part + 1} {message}.", part, field))

    if not isinstance(answer, dict):
        raise invalid('must be an object, such as {"choice": "accept"}')
    for key in answer:
        if key not in ("choice", "args", "text", "value"):
            raise invalid(f"has the unknown key {shown(key)}. Use choice, args, text or value")
    choice, args, text = answer.get("choice"), answer.get("args"), answer.get("text")
    if not isinstance(choice, str):
        raise invalid('needs "choice": the id of one of the part\'s choices', "choice")
    if args is not None and not isinstance(args, dict):
        raise invalid('must give "args" as an object of the arguments that changed', "args")
    if text is not None and not isinstance(text, str):
        raise invalid('must give "text" as a string', "text")
    return Answer(choice, args, text, answer.get("value", Missing.VALUE))


def _part_to_json(part: Part) -> JsonObject:
    return {
        "name": part.name,
        "args": part.args,
        "choices": [
            {
                "id": choice.id,
                "label": choice.label,
                "tone": choice.tone.value,
                "asks": choice.asks.value,
                "hint": choice.hint,
                "schema": choice.schema,
                "suggestions": list(choice.suggestions),
            }
            for choice in part.choices
        ],
        "description": part.description,
        "markdown": part.markdown,
        "args_schema": part.args_schema,
    }


def _part_from_json(fields: dict[str, Any]) -> Part:
    return Part(
        name=fields["name"],
        args=fields["args"],
        choices=tuple(
            Choice(
                id=choice["id"],
                label=choice["label"],
                tone=Tone(choice["tone"]),
                asks=Asks(choice.get("asks", "nothing")),
                hint=choice.get("hint", ""),
                schema=choice.get("schema"),
                suggestions=tuple(choice.get("suggestions", ())),
            )
            for choice in fields["choices"]
        ),
        description=fields.get("description", ""),
        markdown=fields.get("markdown", True),
        args_schema=fields.get("args_schema"),
    )
