"""Whether a set of answers accepts, edits or refuses its question."""

from collections.abc import Sequence

from reviewqueue.items import quick_answers
from reviewqueue.models import Decision
from reviewqueue.questions.model import Answer, Asks, Question, Tone

Verdict = Decision.Verdict


def verdict_of(question: Question, answers: Sequence[Answer]) -> Decision.Verdict:
    """For valid answers."""
    picked = [part.choice(each.choice) for part, each in zip(question.parts, answers, strict=True)]
    tones = {choice.tone for choice in picked if choice}
    if tones == {Tone.NO}:
        return Verdict.REFUSED
    if answers == quick_answers.uniform_answers(question, approve=True):
        return Verdict.ACCEPTED
    edits = any(answer.args for answer in answers)
    agrees = all(each and (each.tone == Tone.YES or each.asks == Asks.ARGS) for each in picked)
    return Verdict.EDITED if edits and agrees else Verdict.OTHER
