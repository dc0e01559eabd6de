"""What one person may do with an item in Slack. Its message and their click both go by this."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.utils.functional import cached_property

from reviewqueue.core.masks import masks_of
from reviewqueue.items import quick_answers
from reviewqueue.items.action_views import has_notes
from reviewqueue.items.content import shown_question
from reviewqueue.policies import proposals
from reviewqueue.policies.context import ItemContext
from reviewqueue.questions.model import Answer, Asks, Choice, Question, Tone

_TEXTS = (Asks.TEXT, Asks.OPTIONAL_TEXT)


@dataclass(frozen=True)
class Button:
    id: str  # Not the choice's, which is an agent's text.
    label: str
    choices: Sequence[Choice]  # One for each part.
    needs_reason: bool = False

    @property
    def tone(self) -> Tone:
        return self.choices[0].tone

    @property
    def opens_inbox(self) -> bool:
        return any(each.asks in (Asks.ARGS, Asks.VALUE) for each in self.choices)

    @property
    def opens_dialog(self) -> bool:
        return self.needs_reason or any(each.asks in _TEXTS for each in self.choices)

    @property
    def needs_text(self) -> bool:
        return self.needs_reason or any(each.asks == Asks.TEXT for each in self.choices)

    def answers(self, text: str) -> list[Answer]:
        return [
            Answer(each.id, text=text if text and each.asks in _TEXTS else None)
            for each in self.choices
        ]

    def reason(self, text: str) -> str:
        """Text that no answer carries to the agent is kept for the record."""
        return "" if all(each.asks in _TEXTS for each in self.choices) else text


class Offer:
    def __init__(self, context: ItemContext) -> None:
        self.context, self.approvals = context, context.approvals
        self._masks = masks_of(context.item)
        self.requirements = context.requirements(self.approvals.answers)
        self.count = self.requirements.count(self.approvals.approvers())
        self.has_approved = bool(self.count.current and context.actor.name in self.count.names)
        # Why they can only refuse it.
        self.obstacle = self.approvals.obstacle(context.actor, self.count)

    @cached_property
    def question(self) -> Question:
        """Masked, with any edit that waits for approval."""
        item = self.context.item
        proposed = self.approvals.masked_answers(self._masks)
        return proposals.laid_over(shown_question(item), proposed)

    def why_not(self) -> str:
        """Blank if it can be decided in Slack."""
        item, parts = self.context.item, self.question.parts
        if reason := quick_answers.why_not_in_slack(item):
            return reason
        if not self.requirements.slack:
            return "A policy forbids deciding this in Slack."
        if item.note or not parts:
            return "It has a problem that Slack cannot show."
        shows_edit = (
            self.approvals.has_edit and len(parts) == 1 and quick_answers.approval(parts[0])
        )
        if not (self.approvals.is_plain or shows_edit):
            return f"{self.approvals.decisions[0].actor} has proposed an answer."
        if all(each.opens_inbox for each in self.buttons):
            return self.obstacle or "Its answer needs the inbox's form."
        if has_notes(item, self.question, self._masks):
            return quick_answers.HAS_A_WARNING
        return ""

    @cached_property
    def buttons(self) -> list[Button]:
        """For several parts, only those that give them all one verdict."""
        parts = self.question.parts
        if len(parts) == 1:
            found = [(str(n), each.label, [each]) for n, each in enumerate(parts[0].choices)]
        else:
            verdicts = (("Approve", quick_answers.approval), ("Refuse", quick_answers.refusal))
            found = [
                (word.lower(), f"{word} all {len(parts)}", [*filter(None, map(pick, parts))])
                for word, pick in verdicts
            ]
        return [
            Button(name, label, choices, choices[0].tone == Tone.NO and self.requirements.reason)
            for name, label, choices in found
            if choices and len(choices) == len(parts) and self._is_theirs(choices[0])
        ]

    def _is_theirs(self, choice: Choice) -> bool:
        is_feedback = self.requirements.feedback_by_one and choice.asks == Asks.TEXT
        return not self.obstacle or choice.tone == Tone.NO or is_feedback
