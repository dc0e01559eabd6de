"""Puts the steps of an item's story in order."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from reviewqueue.proof.story import sentences
from reviewqueue.proof.story.decisions import Decisions
from reviewqueue.proof.story.steps import Event, Step
from reviewqueue.questions.model import Question
from reviewqueue.questions.stored import question_from_json

PUSHED, ASKED = "item.pushed", "item.asked"


def tell(
    events: Sequence[Event],
    question: Question | None = None,
    asked_at: datetime | None = None,
    *,
    is_over: bool = False,
) -> list[Step]:
    """Without the item's own row, the question and its time are those that a decision kept."""
    kept = (each.words["question"] for each in events if "question" in each.words)
    question = question or next(map(question_from_json, kept), None)
    actions = [part.name for part in question.parts] if question else []
    decisions, steps = Decisions(events, is_over=is_over), [_asked(events, question, asked_at)]
    for event in events:
        if event.kind == "decision.made":
            steps.append(decisions.step(event))
        elif event.kind not in (PUSHED, "decision.timed"):
            decisions.policies_told(event)
            told = sentences.sentence(event, decisions.maker(event.facts.get("decision")), actions)
            notes = [*sentences.notes(event), *sentences.unreported(event, events)]
            quotes = sentences.quotes(event)
            steps.append(
                Step(event.at, event.kind, event.actor, told, event.sequence, notes, quotes)
            )
    return steps


def _asked(events: Sequence[Event], question: Question | None, asked_at: datetime | None) -> Step:
    times = (each.facts["asked_at"] for each in events if "asked_at" in each.facts)
    asked_at = asked_at or next(map(datetime.fromisoformat, times), None)
    pushed = next((each for each in events if each.kind == PUSHED), None)
    notes = list(sentences.terms(pushed)) if pushed else []
    if question is None:
        erased = any(each.kind == "item.erased" for each in events)
        notes.append("The question has been erased." if erased else "No event holds the question.")
    if not (asked_at or pushed):
        notes.append("When it asked was not recorded. It was before this time.")
    at = asked_at or (pushed or events[0]).at
    step = Step(at, ASKED, "(agent)", "The agent asked.", notes=notes, question=question)
    if pushed is None:
        return step
    told = f"{pushed.actor} asked."
    return replace(step, kind=PUSHED, actor=pushed.actor, sentence=told, sequence=pushed.sequence)
