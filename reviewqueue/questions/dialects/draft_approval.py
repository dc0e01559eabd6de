"""A draft to approve, edit or reject: {"type": "approval", "draft": …, "actions": […]}."""

from collections.abc import Sequence
from dataclasses import replace

from reviewqueue.lib.jsontext import Json
from reviewqueue.questions.form import Checked, DialectInput, Form, NearMiss, without
from reviewqueue.questions.model import Asks, Choice, InvalidAnswer, Part, Problem, Question, Tone
from reviewqueue.questions.wording import outline

_CHOICES = (
    Choice("approve", "Approve", Tone.YES),
    Choice("edit", "Send edited", Tone.YES, Asks.ARGS),
    Choice("reject", "Reject", Tone.NO, Asks.OPTIONAL_TEXT),
)


def read(seen: DialectInput) -> Form | None:
    payload = seen.payload
    if not isinstance(payload, dict) or payload.get("type") != "approval":
        return None
    if "draft" not in payload or "actions" not in payload:
        return None
    actions, known = payload["actions"], [choice.id for choice in _CHOICES]
    if not isinstance(actions, list) or not actions or any(each not in known for each in actions):
        raise NearMiss("its actions are not a list of approve, edit and reject")
    if not isinstance(payload["draft"], str):
        raise NearMiss("its draft is not text")
    laid_out = outline(replace(seen, payload=without(payload, "draft", "actions")))
    choices = tuple(choice for choice in _CHOICES if choice.id in actions)
    question = Question(
        "draft_approval",
        laid_out.title,
        (Part("approval", {"draft": payload["draft"]}, choices),),
        laid_out.description,
        without(laid_out.args, "type") or None,
    )
    return Form(question, _write)


def _write(answers: Sequence[Checked], reviewer: str) -> Json:
    (answer,) = answers
    if answer.choice.id == "approve":
        return {"action": "approve"}
    if answer.choice.id == "reject":
        return {"action": "reject", "feedback": answer.text}
    draft = answer.args["draft"]
    # A graph may read empty content as "no edit", and send the draft that was deleted.
    if not isinstance(draft, str) or not draft.strip():
        message = "The draft must be some text. To turn it down, reject it."
        raise InvalidAnswer(Problem(message, 0, "args", ("draft",)))
    return {"action": "edit", "content": draft}
