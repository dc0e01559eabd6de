"""A decision as the record has it: what was shown, what was answered, and what became of it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from reviewqueue import reading
from reviewqueue.display import render_diff
from reviewqueue.models import Decision, Delivery, Item
from reviewqueue.questions.model import Answer, Choice, Missing, Part, Question
from reviewqueue.questions.stored import parse_answers, question_from_json

State = Delivery.State

_PROGRESS = {
    State.WAITING: "Waiting to be sent",
    State.SENDING: "Sending",
    State.SENT: "Sent. The agent is running",
    State.DELIVERED: "Delivered",
    State.NOT_SENT: "Not sent",
    State.FAILED: "Failed",
    State.UNKNOWN: "May or may not have arrived",
}


@dataclass(frozen=True)
class AnsweredPart:
    part: Part
    choice: Choice | None
    answer: Answer

    @property
    def diff(self) -> str:
        edit = self.answer.args
        return render_diff(self.part.args, self.part.args | edit) if edit else ""

    @property
    def has_value(self) -> bool:
        return self.answer.value is not Missing.VALUE


class Story:
    def __init__(self, decision: Decision) -> None:
        self.decision = decision
        self.delivery = max(decision.deliveries.all(), key=lambda each: each.pk, default=None)

    @cached_property
    def words(self) -> dict[str, Any]:
        return self.decision.content.read()

    @cached_property
    def question(self) -> Question | None:
        return question_from_json(self.words["question"]) if self.words else None

    @property
    def progress(self) -> str:
        return _PROGRESS[State(self.delivery.state)] if self.delivery else ""

    @property
    def has_resume(self) -> bool:
        return "resume" in self.words

    def shown(self) -> dict[str, object]:
        if self.question is None:
            return {}
        description, *of_parts = reading.descriptions(self.question)
        parts = zip(self.question.parts, of_parts, strict=True)
        return {"description": description, "parts": list(parts)}

    def answered_parts(self) -> list[AnsweredPart]:
        parts = self.question.parts if self.question else ()
        answers = parse_answers(self.words.get("answers", []))
        return [
            AnsweredPart(part, part.choice(answer.choice), answer)
            for part, answer in zip(parts, answers, strict=False)
        ]


def stories_of(item: Item) -> list[Story]:
    """Newest first."""
    decisions = item.decisions.select_related("content").prefetch_related("chosen", "deliveries")
    return [Story(decision) for decision in decisions.order_by("-pk")]
