"""Which tool call each part of a question is about. Most payloads do not say."""

from collections.abc import Sequence

from reviewqueue.lib.jsontext import same
from reviewqueue.questions.effects.model import Gate, ToolCall
from reviewqueue.questions.effects.transcripts import Call, Transcript, Turn
from reviewqueue.questions.model import Part, Question

# A subclass has a node of its own name, and may word a refusal as it likes.
_MIDDLEWARE_NODE = "HumanInTheLoopMiddleware.after_model"


def match_calls(question: Question, asked: Transcript) -> tuple[ToolCall | None, ...]:
    """One for each part, or None where the match is not certain. `question` is not masked."""
    turn = asked.last_turn()
    if turn is None:
        return (None,) * len(question.parts)
    node = _asking_node(asked)
    if question.dialect == "middleware" and (not node or node.endswith(".after_model")):
        calls = _in_order(question.parts, turn.message.calls)
        other = Gate.OTHER if asked.tasks else Gate.UNSEEN
        gate = Gate.BATCHED if node == _MIDDLEWARE_NODE else other
    else:
        calls = _in_own_task(question, asked, turn)
        gate = Gate.PER_CALL if question.dialect == "per_call" else Gate.OTHER
    ids = [call.id for call in turn.message.calls]
    return tuple(
        ToolCall(asked.namespace, turn.message.id, call.id, gate)
        if call and call.id and ids.count(call.id) == 1 and not turn.replies_to(call.id)
        else None
        for call in calls
    )


def may_be_hidden(question: Question, asked: Transcript) -> bool:
    """Whether a question that matched nothing may come from an agent that its task called."""
    node = _asking_node(asked)
    if not asked.messages or not node or node.endswith(".after_model"):
        return False
    if question.dialect == "human_interrupt":  # Plain nodes ask these too.
        return node == "tools"
    return question.dialect in ("middleware", "per_call")


def _asking_node(asked: Transcript) -> str:
    return "" if asked.asking is None else asked.tasks[asked.asking].node


def _in_order(parts: Sequence[Part], calls: Sequence[Call]) -> list[Call | None]:
    """The parts are some of the calls, in order. A match is certain if it is so from both ends."""
    places = range(len(calls))
    first = _earliest(parts, calls, places)
    last = _earliest(parts[::-1], calls, places[::-1])[::-1]
    if None in first:
        return [None] * len(parts)
    return [
        calls[a] if a is not None and a == b else None for a, b in zip(first, last, strict=True)
    ]


def _earliest(parts: Sequence[Part], calls: Sequence[Call], places: range) -> list[int | None]:
    left = iter(places)
    return [next((n for n in left if _describes(part, calls[n])), None) for part in parts]


def _in_own_task(question: Question, asked: Transcript, turn: Turn) -> list[Call | None]:
    """By the task, since a subagent can ask about a call that is just like one of its parent's."""
    pairs = asked.calls_by_task(turn)
    if len(question.parts) != 1 or asked.asking is None or not pairs:
        return [None] * len(question.parts)
    part, (call, _) = question.parts[0], pairs[asked.asking]
    if question.dialect == "per_call":
        named = (question.details or {}).get("tool_call_id")
        return [call if call.id == named and _describes(part, call) else None]
    # A tool may show its reviewer other arguments than it was called with.
    return [call if call.name == part.name else None]


def _describes(part: Part, call: Call) -> bool:
    return call.name == part.name and same(call.args, part.args)
