"""CopilotKit's copilotkit_interrupt: a message or an action, answered with text."""

from dataclasses import replace

from reviewqueue.questions.form import DialectInput, Form, without
from reviewqueue.questions.model import Asks, Choice, Part, Question
from reviewqueue.questions.wording import Outline, actions_title, outline

_KEY = "__copilotkit_interrupt_value__"


def read(seen: DialectInput) -> Form | None:
    payload = seen.payload
    if not isinstance(payload, dict) or _KEY not in payload:
        return None
    match payload[_KEY]:
        case {"action": str(name), "args": dict(args), **rest} if not rest:
            laid_out = Outline(actions_title([name]), "", args)
        case value:
            name, laid_out = "", outline(replace(seen, payload=value))
    part = Part(name, laid_out.args, (Choice("submit", "Answer", asks=Asks.TEXT),))
    details = without(payload, _KEY) or None
    question = Question("copilotkit", laid_out.title, (part,), laid_out.description, details)
    return Form(question, lambda answers, reviewer: answers[0].text)
