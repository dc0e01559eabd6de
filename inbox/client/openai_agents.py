"""The OpenAI Agents SDK's approvals, answered in the inbox. See docs/how-to/adapters.md."""

import inspect
import json
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Any

from agents import (
    Agent,
    AgentsException,
    FunctionTool,
    RunConfig,
    RunHooks,
    RunItem,
    Runner,
    RunResult,
    RunResultStreaming,
    RunState,
    StreamEvent,
    ToolApprovalItem,
    ToolCallOutputItem,
    ToolErrorFormatterArgs,
    TResponseInputItem,
)
from agents.tool_context import ToolContext

from .approvals import AsyncApprovals, Effect
from .encoding import plain
from .tool_calls import Outcome, ToolCall, Verdict

__all__ = ["run"]

_NOT_ARGUMENTS = {"type", "id", "call_id", "name", "status", "server_label", "provider_data"}


async def run(
    approvals: AsyncApprovals,
    agent: Agent[Any],
    input: str | list[TResponseInputItem] | RunState[Any],
    *,
    thread_id: str | None = None,
    on_event: Callable[[StreamEvent], object] | None = None,
    **options: Any,
) -> RunResult | RunResultStreaming:
    """As Runner.run, but it asks the inbox at each interruption, and carries on.

    A call that nobody answers in time stays in the result's `interruptions`. Give this function
    that result's state later. With `on_event`, the run is streamed to it.
    """
    effects = _Effects(approvals, options.get("hooks") or RunHooks())
    options |= {"hooks": effects, "run_config": effects.told_of_errors(options.get("run_config"))}
    while True:
        is_waiting = False
        if isinstance(input, RunState):
            is_waiting = await _decide(approvals, input, thread_id, effects)
        try:
            result = await _advance(agent, input, on_event, options)
        except AgentsException as error:
            await effects.read(error.run_data.new_items if error.run_data else [])
            raise
        await effects.read(result.new_items)
        if is_waiting or not result.interruptions:
            return result
        input = result.to_state()


async def _decide(
    approvals: AsyncApprovals, state: RunState[Any], thread_id: str | None, effects: "_Effects"
) -> bool:
    """Whether any call still waits for its answer."""
    items = state.get_interruptions()
    verdicts = await approvals.request_all([_to_review(each, thread_id) for each in items])
    for item, verdict in zip(items, verdicts, strict=True):
        if verdict:
            effects.expected[item.call_id] = verdict
            state.approve(item)
        elif verdict.outcome is not Outcome.WAITING:
            state.reject(item, rejection_message=verdict.message)
    return any(each.outcome is Outcome.WAITING for each in verdicts)


async def _advance(
    agent: Agent[Any],
    input: str | list[TResponseInputItem] | RunState[Any],
    on_event: Callable[[StreamEvent], object] | None,
    options: dict[str, Any],
) -> RunResult | RunResultStreaming:
    if on_event is None:
        return await Runner.run(agent, input, **options)
    result = Runner.run_streamed(agent, input, **options)
    try:
        async for event in result.stream_events():
            await _awaited(on_event(event))
    except BaseException:
        result.cancel()  # Or the run would go on unattended.
        raise
    return result


def _to_review(item: ToolApprovalItem, thread_id: str | None) -> ToolCall:
    raw, name = _fields(item), item.qualified_name or item.name or item.type
    # A shell command or a patch has fields of its own, and a model can write broken JSON.
    args = {key: each for key, each in raw.items() if key not in _NOT_ARGUMENTS}
    with suppress(KeyError, TypeError, ValueError, RecursionError):
        if isinstance(parsed := json.loads(raw["arguments"] or "{}"), dict):
            args = parsed
    details = {"Agent": item.agent.name}
    if server := raw.get("server_label") or (item.tool_origin and item.tool_origin.mcp_server_name):
        details["MCP server"] = server
    functions = [each for each in item.agent.tools if isinstance(each, FunctionTool)]
    return ToolCall(
        name,
        args,
        description=next((f.description for f in functions if f.qualified_name == name), ""),
        editable=False,  # The SDK runs an approved call as the model made it.
        source=item.agent.name,
        details=details,
        thread_id=thread_id,
        metadata={"agent": item.agent.name},
        # The SDK would run the tool each time that a saved state is resumed.
        key=item.call_id,
    )


class _Effects(RunHooks[Any]):
    """Reports what approved tools did, and passes every event on to the caller's own hooks."""

    def __init__(self, approvals: AsyncApprovals, hooks: RunHooks[Any]) -> None:
        self._approvals, self._hooks = approvals, hooks
        self.expected: dict[str | None, Verdict] = {}  # By the call's id.
        for name in dir(RunHooks):
            if name.startswith("on_") and name != "on_tool_end":
                setattr(self, name, getattr(hooks, name))

    async def on_tool_end(self, context: Any, agent: Any, tool: Any, result: object) -> None:
        if isinstance(context, ToolContext):
            await self._report(context.tool_call_id, "ran", result)
        await self._hooks.on_tool_end(context, agent, tool, result)

    def told_of_errors(self, config: RunConfig | dict[str, Any] | None) -> Any:
        """The SDK turns a tool's exception into a result. Only the error formatter sees it."""
        config, name = config or {}, "tool_error_formatter"
        theirs = config.tool_error_formatter if isinstance(config, RunConfig) else config.get(name)

        async def formatter(failure: ToolErrorFormatterArgs[Any]) -> Any:
            if failure.kind == "tool_exception":
                await self._report(failure.call_id, "errored", repr(failure.error))
            return await _awaited(theirs(failure)) if theirs else None

        if isinstance(config, RunConfig):
            return replace(config, tool_error_formatter=formatter)
        return config | {name: formatter}

    async def read(self, items: Iterable[RunItem]) -> None:
        """For the calls that no hook names: shell commands, patches and hosted MCP tools."""
        for item in items if self.expected else ():
            if item.type not in ("tool_call_item", "tool_call_output_item"):
                continue
            raw = _fields(item)
            if raw.get("type") == "mcp_call":
                effect: Effect = "errored" if raw.get("error") else "ran"
                result = raw.get("error") or raw.get("output")
                await self._report(raw.get("approval_request_id", ""), effect, result)
            elif isinstance(item, ToolCallOutputItem) and raw["type"] != "function_call_output":
                effect = "errored" if raw.get("status") == "failed" else "ran"
                await self._report(item.call_id, effect, item.output)

    async def _report(self, call_id: str | None, effect: Effect, result: object) -> None:
        if verdict := self.expected.pop(call_id, None):
            await self._approvals.report(verdict.item_id, effect, result)


def _fields(item: RunItem) -> dict[str, Any]:
    fields = plain(item.raw_item, "The call")
    return {key: each for key, each in fields.items() if each is not None}


async def _awaited(value: object) -> Any:
    return await value if inspect.isawaitable(value) else value
