"""Items that hold no interrupt to read: a static breakpoint, and a payload past the limits."""

from reviewqueue.lib.jsontext import Json, JsonObject
from reviewqueue.questions.form import Form, without
from reviewqueue.questions.model import Choice, Part, Question, Tone
from reviewqueue.questions.wording import one_line


def at_breakpoint(payload: Json) -> Form:
    fields: JsonObject = payload if isinstance(payload, dict) else {"state": payload}
    upcoming = fields.get("next")
    nodes = ", ".join(map(str, upcoming)) if isinstance(upcoming, list) else ""
    question = Question(
        "breakpoint",
        one_line(f"Paused before {nodes}" if nodes else "Paused at a breakpoint"),
        (Part(nodes, {"next": upcoming}, (Choice("continue", "Continue", Tone.YES),)),),
        details=without(fields, "next") or None,
    )
    return Form(question, lambda answers, reviewer: None)


def too_large(payload: Json) -> Form:
    limit = payload if isinstance(payload, str) else ""
    question = Question("too_large", "Too large to show", (), limit, recognised=False)
    return Form(question, lambda answers, reviewer: None)
