"""What became of each part of a question, by the agent's own messages.

A false alarm is a fault, so evidence that can be read in two ways gives no effect.
"""

from reviewqueue.questions.effects.contradictions import contradiction
from reviewqueue.questions.effects.matching import match_calls, may_be_hidden
from reviewqueue.questions.effects.model import Effect, Finding, Gate, Outcome, ToolCall
from reviewqueue.questions.effects.observing import observe, observe_all
from reviewqueue.questions.effects.reports import judge_report
from reviewqueue.questions.effects.transcripts import Task, Transcript

__all__ = [
    "Effect",
    "Finding",
    "Gate",
    "Outcome",
    "Task",
    "ToolCall",
    "Transcript",
    "contradiction",
    "judge_report",
    "match_calls",
    "may_be_hidden",
    "observe",
    "observe_all",
]
