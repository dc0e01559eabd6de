"""The two AG-UI interrupts whose yes and no the specification gives. Others take their schema."""

from collections.abc import Sequence

from reviewqueue.lib.jsontext import Json, JsonObject
from reviewqueue.questions.form import SCHEMA_KEYS, Checked, DialectInput, Form, without
from reviewqueue.questions.model import Asks, Choice, Part, Question, Tone
from reviewqueue.questions.wording import actions_title, headline

# Its source adds this. Another agent's payload with the same keys may want any value.
MARK: JsonObject = {"protocol": "ag-ui"}

_APPROVE = Choice("approve", "Approve", Tone.YES)
_EDIT = Choice("edit", "Approve edited", Tone.YES, Asks.ARGS)
_REJECT = Choice("reject", "Reject", Tone.NO)


def read(seen: DialectInput) -> Form | None:
    payload = seen.payload
    if not isinstance(payload, dict) or payload.get("protocol") != MARK["protocol"]:
        return None
    match payload.get("reason"), seen.schema:
        case "confirmation", schema if schema is None or _is_any_boolean(schema):
            choices = (Choice("yes", "Yes", Tone.YES), Choice("no", "No", Tone.NO))
            return Form(
                _question(payload, choices), lambda answers, reviewer: answers[0].choice.id == "yes"
            )
        case "tool_call", None:
            return Form(_question(payload, (_APPROVE, _REJECT)), _approval)
        case "tool_call", {"properties": {"approved": approved, **others}} if _is_any_boolean(
            approved
        ) and others.keys() <= {"editedArgs"}:
            editable = "editedArgs" in others and bool(_tool_call(payload)[1])
            offered = (_APPROVE, _EDIT, _REJECT) if editable else (_APPROVE, _REJECT)
            return Form(_question(payload, offered), _approval)
    return None


def _is_any_boolean(schema: Json) -> bool:
    notes = ("title", "description", "default")
    return isinstance(schema, dict) and without(schema, *notes) == {"type": "boolean"}


def _question(payload: JsonObject, choices: tuple[Choice, ...]) -> Question:
    name, args = _tool_call(payload)
    message = text if isinstance(text := payload.get("message"), str) else ""
    title = headline(message) or actions_title([name])
    shown = ["message"] * bool(message) + ["tool_call", "toolCallId"] * bool(name)
    details = without(payload, *MARK, *SCHEMA_KEYS, "id", "reason", *shown) or None
    description = "" if title == message else message
    return Question("ag_ui", title, (Part(name, args, choices),), description, details)


def _tool_call(payload: JsonObject) -> tuple[str, JsonObject]:
    match payload.get("tool_call"):
        case {"name": str(name), "args": dict(args), **rest} if name and not rest:
            return name, args
    return "", {}


def _approval(answers: Sequence[Checked], reviewer: str) -> Json:
    [answer] = answers
    if answer.choice.id == _EDIT.id:
        return {"approved": True, "editedArgs": answer.args}  # They replace the arguments whole.
    return {"approved": answer.choice.id == _APPROVE.id}
