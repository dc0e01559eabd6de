"""Which answers ask an agent to try again, and who asked for the draft that it then brings."""

from collections.abc import Sequence
from typing import Any

from reviewqueue.core import access
from reviewqueue.items.content import shown_question
from reviewqueue.models import Decision, Item
from reviewqueue.questions.model import Answer, Part, Question, Tone
from reviewqueue.questions.stored import parse_answers

MOST_EARLIER = 5
# By dialect, the choice whose text is known to leave the action undone.
_FEEDBACK = {"middleware": "respond", "per_call": "respond", "human_interrupt": "response"}


def feedback_choice(question: Question) -> str:
    """Its id. Blank for any other question, whose text may itself be what the agent acts on."""
    return next(filter(None, (_feedback_on(part, question) for part in question.parts)), "")


def is_only_feedback(question: Question, answers: Sequence[Answer]) -> bool:
    """For valid answers: some part is sent back with feedback, and any other is refused."""
    unrefused = [
        choice.id == _feedback_on(part, question)
        for part, each in zip(question.parts, answers, strict=True)
        if (choice := part.choice(each.choice)) and choice.tone != Tone.NO
    ]
    return bool(unrefused) and all(unrefused)


def asker(item: Item) -> Any | None:
    """Who sent back the draft that this new item replaces, if they may still decide it."""
    names = {part.name for part in shown_question(item).parts}
    answered = Decision.objects.counted().filter(
        action=Decision.Action.ANSWER,
        completed_by=None,
        item__thread=item.thread_id,
        item__position=item.position,
        item__dialect=item.dialect,
        item__erased_at=None,
    )
    sent = answered.exclude(outcome__in=[Decision.Outcome.COLLECTING, Decision.Outcome.FAILED])
    for decision in sent.select_related("content", "item__content").order_by("-pk")[:MOST_EARLIER]:
        answers = parse_answers(decision.content.read()["answers"])
        parts = zip(shown_question(decision.item).parts, answers, strict=False)
        if same := [_sends_back(part, answer) for part, answer in parts if part.name in names]:
            first = decision.completes.order_by("pk").first() or decision  # The rest only agreed.
            author = access.deciders(item.inbox).filter(pk=first.user_id or 0)
            return author.first() if any(same) else None
    return None


def _feedback_on(part: Part, question: Question) -> str | None:
    """A part with nothing to approve is no draft: it asks for words, and they are the answer."""
    choice = part.choice(_FEEDBACK[question.dialect]) if question.dialect in _FEEDBACK else None
    return choice.id if choice and any(each.tone == Tone.YES for each in part.choices) else None


def _sends_back(part: Part, answer: Answer) -> bool:
    """Whether the part could have been approved, and got text instead."""
    approvals = [choice.id for choice in part.choices if choice.tone == Tone.YES]
    return bool(answer.text and approvals) and answer.choice not in approvals
