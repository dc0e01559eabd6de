"""Judges the messages that the Python client sends, so that it needs no rules of its own."""

from collections.abc import Sequence

from reviewqueue.questions.effects.matching import match_calls
from reviewqueue.questions.effects.model import Finding
from reviewqueue.questions.effects.observing import observe_all
from reviewqueue.questions.effects.transcripts import Task, Transcript, mapping, mappings, string
from reviewqueue.questions.model import Answer, Question


def judge_report(
    question: Question, answers: Sequence[Answer], evidence: object
) -> tuple[Finding, ...]:
    """One for each part. `evidence` gives none unless it is as in docs/reference/client.md."""
    asked, after = (_transcript(mapping(evidence).get(key)) for key in ("asked", "after"))
    return observe_all(question.parts, answers, match_calls(question, asked), lambda _: after)


def _transcript(sent: object) -> Transcript:
    fields = mapping(sent)
    rows = mappings(fields.get("tasks"))
    return Transcript.of(
        fields.get("values"),
        tasks=tuple(Task(string(row.get("node")), string(row.get("error"))) for row in rows),
        asking=next((n for n, row in enumerate(rows) if row.get("asking") is True), None),
        ended=fields.get("ended") is True,
    )
