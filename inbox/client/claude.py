"""Claude's tool calls, answered in the inbox. See docs/how-to/adapters.md.

The Agent SDK and Claude Code send hooks the same events, and claude_command.py serves the second.
"""

from collections.abc import Mapping
from typing import Any, Protocol

from .approvals import GRACE_SECONDS, AsyncApprovals, Effect
from .encoding import digest
from .tool_calls import ToolCall

__all__ = ["hooks"]

# The hook's timeout is this much longer than the wait, so the hook denies before it times out.
SPARE_SECONDS = GRACE_SECONDS + 27

_EFFECTS: dict[str, Effect] = {"PostToolUse": "ran", "PostToolUseFailure": "errored"}


class Running(Protocol):
    """The item of each approved call, from before its tool runs until after."""

    def __setitem__(self, call: str, item_id: int | None, /) -> None: ...

    def pop(self, call: str, default: None, /) -> int | None: ...


def hooks(approvals: AsyncApprovals, matcher: str | None = None) -> dict[Any, list[Any]]:
    """For ClaudeAgentOptions. `matcher` names the tools, as in "Bash|Write"; by default, all."""
    from claude_agent_sdk import HookMatcher  # Claude Code's command does without the SDK.

    running: dict[str, int | None] = {}

    async def hook(event: Any, tool_use_id: str | None, context: object) -> Any:
        return await respond(approvals, event, running)

    # Not can_use_tool, which is skipped for a tool that is already allowed.
    seconds = approvals.wait + SPARE_SECONDS
    before = HookMatcher(matcher, [hook], timeout=seconds, on_failure="block")
    return {"PreToolUse": [before]} | {name: [HookMatcher(matcher, [hook])] for name in _EFFECTS}


async def respond(
    approvals: AsyncApprovals, event: Mapping[str, Any], running: Running
) -> dict[str, Any]:
    """A hook's output for one of Claude's events."""
    name, call = event["hook_event_name"], digest([event["session_id"], event["tool_use_id"]])
    if name in _EFFECTS:
        item_id = running.pop(call, None)
        if not event.get("is_interrupt"):  # What an interrupted tool did is not known.
            result = event.get("error", event.get("tool_response"))
            await approvals.report(item_id, _EFFECTS[name], result, args=event["tool_input"])
        return {}
    if name != "PreToolUse":
        raise ValueError(f"This hook is for PreToolUse, {' and '.join(_EFFECTS)}, not {name}.")
    verdict = await approvals.request(_to_review(event))
    output: dict[str, Any] = {"hookEventName": name}
    if verdict:
        running[call] = verdict.item_id
        output |= {"permissionDecision": "allow", "updatedInput": verdict.args}
        if verdict.edited:
            output["additionalContext"] = verdict.message
    else:
        output |= {"permissionDecision": "deny", "permissionDecisionReason": verdict.message}
    return {"hookSpecificOutput": output}


def _to_review(event: Mapping[str, Any]) -> ToolCall:
    details = {"Working folder": event["cwd"]}
    if agent := event.get("agent_type"):
        details["Agent"] = agent
    return ToolCall(
        event["tool_name"],
        event["tool_input"],
        source=event["cwd"],  # The same command means something else in another folder.
        details=details,
        thread_id=event["session_id"],
        metadata={"cwd": event["cwd"]},
    )
