"""The tool call that a part asks about, and what became of it."""

from dataclasses import dataclass
from enum import StrEnum

from reviewqueue.lib.jsontext import JsonObject
from reviewqueue.questions.model import Answer, Part, Tone

RESULT_LENGTH = 4000


class Gate(StrEnum):
    """What asked. Only LangChain's own middleware answers a refusal in words that are known."""

    BATCHED = "batched"
    PER_CALL = "per_call"
    UNSEEN = "unseen"  # It asks as the middleware does, but the server shows no tasks.
    OTHER = "other"


@dataclass(frozen=True)
class ToolCall:
    """Only ids, so it needs no masking. Models reuse call ids, so the message is named too."""

    namespace: str
    message_id: str
    call_id: str
    gate: Gate


class Outcome(StrEnum):
    RAN = "ran"
    ERRORED = "errored"
    NOT_RUN = "not_run"


@dataclass(frozen=True)
class Effect:
    outcome: Outcome
    result: str = ""  # The agent's text, not masked.
    args: JsonObject | None = None  # What it ran with. None where nothing shows that.


@dataclass(frozen=True)
class Finding:
    effect: Effect | None = None
    final: bool = True  # False while a later run may still get to the tool.
    look_back: bool = False  # An earlier checkpoint may show what this one no longer does.


def is_approval(part: Part, answer: Answer) -> bool:
    choice = part.choice(answer.choice)
    return choice is not None and choice.tone is Tone.YES


def is_response(answer: Answer) -> bool:
    """The reviewer's text stands in for the tool's result."""
    return answer.choice in ("respond", "response")


def is_refusal(part: Part, answer: Answer) -> bool:
    choice = part.choice(answer.choice)
    return choice is not None and (choice.tone is Tone.NO or is_response(answer))


def decided_args(part: Part, answer: Answer) -> JsonObject:
    return part.args | (answer.args or {})
