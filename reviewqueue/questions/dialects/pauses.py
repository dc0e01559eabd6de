"""Items that hold no interrupt to read: a static breakpoint, and a payload past the limits."""

from collections.abc import Sequence

from reviewqueue.lib.jsontext import Json, JsonObject, same
from reviewqueue.questions import schemas
from reviewqueue.questions.form import Checked, Form, without
from reviewqueue.questions.model import Asks, Choice, Part, Question, Tone
from reviewqueue.questions.wording import one_line

_CONTINUE = Choice("continue", "Continue", Tone.YES)
# No server says which keys have a reducer.
_EDIT = Choice(
    "edit",
    "Edit and continue",
    Tone.YES,
    Asks.ARGS,
    hint="Only the keys that you change are sent. Where the graph has a reducer for a key, as "
    "lists often do, your value is merged with the present one and does not replace it.",
)


def at_breakpoint(payload: Json, schema: Json) -> Form:
    """The schema's properties are the keys of the state that an edit would reach.

    The value is None to continue, and otherwise the keys that changed.
    """
    fields: JsonObject = payload if isinstance(payload, dict) else {"state": payload}
    upcoming, state = fields.get("next"), fields.get("state")
    nodes = ", ".join(map(str, upcoming)) if isinstance(upcoming, list) else ""
    title = one_line(f"Paused before {nodes}" if nodes else "Paused at a breakpoint")
    values = state if isinstance(state, dict) else {}
    # The arguments always name the next steps, so a key of the state with that name is not offered.
    offered = schemas.properties(schema, schema).keys() - {"next"}
    editable = {key: value for key, value in values.items() if key in offered}
    if editable:
        fixed: Json = {"properties": {"next": {"const": upcoming}}}
        part = Part(nodes, {"next": upcoming, **editable}, (_CONTINUE, _EDIT), args_schema=fixed)
        rest = without(values, *editable)
        details = without(fields, "next", "state") | ({"state": rest} if rest else {})
    else:
        part, details = Part(nodes, {"next": upcoming}, (_CONTINUE,)), without(fields, "next")

    def write(answers: Sequence[Checked], reviewer: str) -> Json:
        edited = answers[0].args
        return {key: edited[key] for key in editable if not same(edited[key], values[key])} or None

    return Form(Question("breakpoint", title, (part,), details=details or None), write)


def too_large(payload: Json) -> Form:
    limit = payload if isinstance(payload, str) else ""
    question = Question("too_large", "Too large to show", (), limit, recognised=False)
    return Form(question, lambda answers, reviewer: None)
