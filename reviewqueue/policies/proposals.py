"""An edit that waits for more approvals is what later approvers see, and what they answer."""

from collections.abc import Sequence
from dataclasses import replace

from reviewqueue.items import quick_answers
from reviewqueue.lib import jsontext
from reviewqueue.lib.jsontext import JsonObject
from reviewqueue.questions.model import Answer, Asks, InvalidAnswer, Part, Problem, Question, Tone


def has_edit(proposed: Sequence[Answer]) -> bool:
    return any(answer.args for answer in proposed)


def laid_over(question: Question, proposed: Sequence[Answer]) -> Question:
    if not has_edit(proposed):
        return question
    parts = zip(question.parts, proposed, strict=True)
    edited = (replace(part, args=part.args | (answer.args or {})) for part, answer in parts)
    return replace(question, parts=tuple(edited))


def to_original(
    question: Question, proposed: Sequence[Answer], answers: Sequence[Answer]
) -> list[Answer]:
    """Answers to the question as edited, turned into answers to the question as it was asked."""
    if not has_edit(proposed) or len(answers) != len(question.parts):
        return list(answers)
    rows = enumerate(zip(question.parts, proposed, answers, strict=True))
    return [
        _on_top_of(index, part, earlier, answer) if earlier.args else answer
        for index, (part, earlier, answer) in rows
    ]


def changed_args(part: Part, args: JsonObject) -> JsonObject:
    return {
        name: value
        for name, value in args.items()
        if name not in part.args or not jsontext.same(value, part.args[name])
    }


def _on_top_of(index: int, part: Part, earlier: Answer, answer: Answer) -> Answer:
    choice, approval = part.choice(answer.choice), quick_answers.approval(part)
    if choice is None or choice.tone == Tone.NO:
        return answer
    if choice == approval:
        # Anything that came with it is left for validation to refuse.
        return earlier if answer == Answer(choice.id) else answer
    if choice.asks == Asks.ARGS:
        changed = changed_args(part, (earlier.args or {}) | (answer.args or {}))
        if changed or approval is None:
            return replace(answer, args=changed)
        return replace(answer, choice=approval.id, args=None)
    if choice.asks == Asks.TEXT and choice.tone == Tone.NEUTRAL:
        return answer
    message = f"“{choice.label}” would leave out the edit that is shown. Agree to it, or edit it."
    raise InvalidAnswer(Problem(message, index, "choice"))
