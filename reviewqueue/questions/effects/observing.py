"""Reads what became of a tool call from the messages that follow it."""

import json
import re
from collections.abc import Callable, Sequence
from difflib import SequenceMatcher
from functools import cache

from reviewqueue.lib.jsontext import MAX_DEPTH, JsonObject, depth, storable
from reviewqueue.questions.effects.model import (
    RESULT_LENGTH,
    Effect,
    Finding,
    Gate,
    Outcome,
    ToolCall,
    decided_args,
    is_approval,
    is_refusal,
    is_response,
)
from reviewqueue.questions.effects.transcripts import Message, Transcript, Turn, mapping
from reviewqueue.questions.model import Answer, Part

# What LangChain and deepagents write where a tool's result would be.
_DECISION = "hitl_interrupt_decision"
_REJECTED = "User rejected the tool call for "
_NO_RESULT = re.compile(r"Tool call \S+ with id \S+ (did not complete|was cancelled) - ")
_NEVER_CALLED = re.compile(
    r"Tool call limit exceeded\. |Execution stopped before this tool call could run"
    r"|Error: \S+ is not a valid tool, try one of"
)
_REDACTED = re.compile(r"\[REDACTED_|_hash:|\*{4}")
_CAUGHT = "\n Please fix your mistakes."  # Older JavaScript gives this no error status.
_EDIT_NOTICE = "Note: a human reviewer replaced this tool call before it ran."
# A task can raise these without having reached its tool.
_NOT_THE_TOOLS = ("CancelledError", "AbortError", "ValidationError", "ZodError")


def observe_all(
    parts: Sequence[Part],
    answers: Sequence[Answer],
    calls: Sequence[ToolCall | None],
    newest: Callable[[str], Transcript],
    earlier: Callable[[str], Sequence[Transcript]] = lambda namespace: (),
) -> tuple[Finding, ...]:
    """`newest` and `earlier` (newest first) read a namespace. Each is called only when needed."""
    newest, earlier = cache(newest), cache(earlier)

    def find(part: Part, answer: Answer, call: ToolCall) -> Finding:
        finding = observe(part, answer, call, newest(call.namespace))
        for transcript in earlier(call.namespace) if finding.look_back else ():
            if not (older := observe(part, answer, call, transcript)).look_back:
                return older if older.effect and older.final else finding
        return finding

    rows = zip(parts, answers, calls, strict=True)
    return tuple(find(part, answer, call) if call else Finding() for part, answer, call in rows)


def observe(part: Part, answer: Answer, call: ToolCall, after: Transcript) -> Finding:
    """`part` and `answer` are not masked. Nobody else may have answered this call since."""
    if not (is_approval(part, answer) or is_refusal(part, answer)):
        return Finding()
    turn = after.turn(call.message_id)
    if turn is None:
        return Finding(look_back=True)  # A summary may have replaced it.
    replies = turn.replies_to(call.call_id)
    if not replies:
        return _without_reply(part, answer, call, after, turn)
    outcomes = {_outcome(part, answer, call.gate, reply) for reply in replies}
    outcome = outcomes.pop()
    if outcomes or outcome is None:
        return Finding(look_back=any(reply.cleared for reply in replies))
    text, args = _split_notice(part, answer, replies[-1].text)
    if outcome is Outcome.NOT_RUN:
        # After a refusal the text is the reviewer's, and no result.
        return Finding(Effect(outcome, _bounded(text) if is_approval(part, answer) else ""))
    if args is None:
        args = _args_after_edit(part, answer, call, after, turn)
    forgotten = args is None and _is_batched_edit(answer, call) and not turn.has_newest_calls
    return Finding(Effect(outcome, _bounded(text), args), look_back=forgotten)


def _without_reply(
    part: Part, answer: Answer, call: ToolCall, after: Transcript, turn: Turn
) -> Finding:
    if all(each.id != call.call_id for each in turn.message.calls):
        # JavaScript before 1.6.1 keeps only the rejected calls, and runs nothing.
        dropped = call.gate is Gate.BATCHED and any(reply.is_error for reply in turn.replies)
        return Finding(Effect(Outcome.NOT_RUN) if dropped else None)
    if after.ended or not turn.is_last:
        return Finding()  # It may have been cut off after it acted.
    # Other gates are in the tool's own task, where an error may be the gate's.
    if call.gate is Gate.BATCHED or is_approval(part, answer):
        for each, task in after.calls_by_task(turn):
            raised = task.error and not any(name in task.error for name in _NOT_THE_TOOLS)
            if each.id == call.call_id and task.node == "tools" and raised:
                args = _args_after_edit(part, answer, call, after, turn)
                return Finding(Effect(Outcome.ERRORED, _bounded(task.error), args), final=False)
    return Finding(final=False)


def _outcome(part: Part, answer: Answer, gate: Gate, reply: Message) -> Outcome | None:
    refused = is_refusal(part, answer)
    if reply.source == _DECISION or reply.text.startswith(f"{_REJECTED}`{part.name}`"):
        # After an approval, this is a later reviewer's refusal.
        return Outcome.NOT_RUN if refused else None
    if reply.source or reply.cleared or _NO_RESULT.match(reply.text):
        return None
    if reply.is_error and _NEVER_CALLED.match(reply.text):
        return Outcome.NOT_RUN
    outcome = Outcome.ERRORED if reply.is_error or reply.text.endswith(_CAUGHT) else Outcome.RAN
    if not refused:
        return outcome
    if gate is Gate.OTHER:
        return None  # Its "Nothing was sent" looks like any other result.
    if answer.text and reply.text == answer.text:  # Older middleware leaves no mark.
        return Outcome.NOT_RUN if reply.is_error != is_response(answer) else None
    if gate is not Gate.BATCHED and outcome is Outcome.ERRORED:
        return None  # Middleware around the gate can fail a call that never reached it.
    return None if _may_be_rewritten(reply, answer) else outcome


def _may_be_rewritten(reply: Message, answer: Answer) -> bool:
    """Whether this could be the refusal, after other middleware wrapped or redacted it."""
    text, written = reply.text, answer.text or ""
    if _REJECTED in text or not written:
        return _REJECTED in text
    quotes = bool(re.search(rf"(?<!\w){re.escape(written)}(?!\w)", text))
    rest = {word for word in text.split() if not _REDACTED.search(word)}
    redacted = bool(_REDACTED.search(text))
    if not (reply.is_error or is_response(answer)):
        # A rejection that lost its status too must look much more like the reason.
        quotes = quotes and len(written.split()) > 2
        redacted = redacted and rest <= set(written.split())
    return quotes or redacted or SequenceMatcher(None, text[:500], written[:500]).ratio() > 0.7


def _split_notice(part: Part, answer: Answer, text: str) -> tuple[str, JsonObject | None]:
    """The tool's own result, and the arguments that the middleware says it ran with."""
    lead, found, rest = text.partition(f" Executed instead: {part.name} with arguments ")
    # An agent can word the notice's start as it likes, but a result can also quote one.
    if not found or not (lead.startswith(_EDIT_NOTICE) or answer.args):
        return text, None
    try:
        args, end = json.JSONDecoder(parse_constant=str).raw_decode(rest)
    except (ValueError, RecursionError):
        return text, None
    if not isinstance(args, dict) or depth(args) > MAX_DEPTH:
        return text, None
    result = rest[end:].removeprefix(".").removeprefix("\n\nTool response:").removeprefix("\n")
    decided = decided_args(part, answer)
    # A schema may have filled in defaults, or left out what the tool does not take.
    reshaped = args != decided and all(args[key] == decided[key] for key in args.keys() & decided)
    return result, None if reshaped else args


def _is_batched_edit(answer: Answer, call: ToolCall) -> bool:
    return bool(answer.args) and call.gate is Gate.BATCHED


def _args_after_edit(
    part: Part, answer: Answer, call: ToolCall, after: Transcript, turn: Turn
) -> JsonObject | None:
    """Older middleware writes an edit into the call. Newer keeps it beside, until the next calls.

    The per-call mode keeps none, and its notice can be turned off, so there nothing shows a skip.
    """
    if not _is_batched_edit(answer, call):
        return None
    decided = decided_args(part, answer)
    written = next((each.args for each in turn.message.calls if each.id == call.call_id), None)
    if written == decided:
        return decided
    if not turn.has_newest_calls:
        return None
    if call.call_id in after.edits:
        return decided if mapping(after.edits[call.call_id]).get("args") == decided else None
    return part.args if written == part.args else None


def _bounded(text: str) -> str:
    return storable(text, RESULT_LENGTH)
