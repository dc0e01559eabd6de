"""A decision as the record has it: what was shown, what was answered, and what became of it."""

from dataclasses import dataclass, replace
from itertools import chain, repeat
from typing import Any

from django.db.models import prefetch_related_objects
from django.utils.functional import cached_property

from reviewqueue.audit.wording import EFFECTS, with_contradiction
from reviewqueue.core import masks
from reviewqueue.delivery.effects.recording import PartEffect, effects_of
from reviewqueue.display import render_diff
from reviewqueue.items.content import descriptions
from reviewqueue.lib import jsontext
from reviewqueue.lib.jsontext import JsonObject
from reviewqueue.masking.masks import Masks
from reviewqueue.models import Decision, Delivery, Item
from reviewqueue.questions.model import Answer, Choice, Missing, Part, Question
from reviewqueue.questions.stored import parse_answers, question_from_json
from reviewqueue.web import queries
from reviewqueue.web.arguments import Arguments
from reviewqueue.web.read_only import ReadOnly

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
    part: Part  # As this person saw it.
    choice: Choice | None
    answer: Answer  # With their own changes alone, where the record tells those apart.
    asked: JsonObject
    effect: PartEffect | None

    @property
    def effect_label(self) -> str:
        return EFFECTS[self.effect.outcome] if self.effect else ""

    @property
    def diff(self) -> str:
        edit = self.answer.args
        return render_diff(self.part.args, self.part.args | edit) if edit else ""

    @property
    def earlier_diff(self) -> str:
        return "" if self.asked is self.part.args else render_diff(self.asked, self.part.args)

    @property
    def has_value(self) -> bool:
        return self.answer.value is not Missing.VALUE


class DecisionView:
    """Its words are masked as its item's are, unless the item has been revealed."""

    def __init__(self, decision: Decision, revealed: bool = False) -> None:
        self.decision, self._revealed = decision, revealed
        deliveries = (decision.completed_by or decision).deliveries.all()
        self.delivery = max(deliveries, key=lambda each: each.pk, default=None)

    @cached_property
    def _masks(self) -> Masks:
        item = self.decision.item
        return masks.masks_of(item) if item.inbox.masking and not self._revealed else Masks()

    @cached_property
    def _real(self) -> dict[str, Any]:
        return self.decision.content.read()

    @cached_property
    def words(self) -> dict[str, Any]:
        return masks.cover_words(self._real, self._masks)

    @cached_property
    def _asked(self) -> Question | None:
        if not self._real:
            return None
        return self._masks.cover_question(question_from_json(self._real["question"]))

    @cached_property
    def question(self) -> Question | None:
        """As this person saw it."""
        if not (self._asked and self.saw_an_edit):
            return self._asked
        pairs = zip(self._asked.parts, self._masks.cover(self._real["shown"]), strict=True)
        return replace(self._asked, parts=tuple(replace(part, args=args) for part, args in pairs))

    @property
    def knows_what_was_shown(self) -> bool:
        return "shown" in self._real

    @cached_property
    def saw_an_edit(self) -> bool:
        asked = [part["args"] for part in self._real["question"]["parts"]] if self._real else []
        return not jsontext.same(self._real.get("shown", asked), asked)

    @property
    def reason(self) -> str:
        return self._masks.cover_typed(self._real.get("reason", ""))

    @property
    def cause(self) -> str:
        # Approvals that share a delivery would each repeat it.
        own = self.delivery and self.delivery.decision_id == self.decision.pk
        return self._masks.show(self.delivery.cause) if self.delivery and own else ""

    @property
    def progress(self) -> str:
        label = self.decision.get_outcome_display()
        if self.delivery:
            label = _PROGRESS[State(self.delivery.state)]
        return with_contradiction(label, self.decision.contradicted)

    @cached_property
    def effects(self) -> list[PartEffect | None]:
        return [each and each.masked(self._masks) for each in effects_of(self.decision)]

    @property
    def contradictions(self) -> list[str]:
        return [each.contradiction for each in self.effects if each and each.contradiction]

    @property
    def has_resume(self) -> bool:
        return "resume" in self._real

    def shown(self) -> ReadOnly | None:
        question = self.question
        if question is None:
            return None
        arguments = Arguments.of(self.decision.item, question, None)
        return ReadOnly(question, descriptions(question), arguments)

    def answered_parts(self) -> list[AnsweredPart]:
        if not (self.question and self._asked):
            return []
        answers = parse_answers(self._real.get("answers", []))
        if self.knows_what_was_shown:
            own = zip(answers, self._real["choices"], self._real["changes"], strict=False)
            answers = [replace(each, choice=choice, args=args) for each, choice, args in own]
        cover = self._masks.cover
        answers = [
            Answer(
                cover(each.choice),
                cover(each.args),
                cover(each.text),
                each.value if each.value is Missing.VALUE else cover(each.value),
            )
            for each in answers
        ]
        effects = chain(self.effects, repeat(None))
        rows = zip(self.question.parts, self._asked.parts, answers, effects, strict=False)
        return [
            AnsweredPart(part, part.choice(answer.choice), answer, asked.args, effect)
            for part, asked, answer, effect in rows
        ]


def decision_views(item: Item, revealed: bool = False) -> list[DecisionView]:
    """Newest first."""
    decisions = queries.decisions(item.pk)
    for decision in decisions:
        decision.item = item
    prefetch_related_objects(decisions, "chosen", "deliveries")
    return [DecisionView(decision, revealed) for decision in decisions]
