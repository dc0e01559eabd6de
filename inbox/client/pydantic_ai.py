"""Pydantic AI's deferred tools, answered in the inbox. See docs/how-to/adapters.md."""

import json
from dataclasses import dataclass, field
from typing import Any, NoReturn

from pydantic_ai import (
    ApprovalRequired,
    CallDeferred,
    DeferredToolRequests,
    DeferredToolResults,
    RunContext,
    ToolApproved,
    ToolCallPart,
    ToolDefinition,
    ToolDenied,
    ToolFailed,
)
from pydantic_ai.capabilities import AbstractCapability, CapabilityOrdering
from pydantic_ai.toolsets import AbstractToolset, ToolsetTool, WrapperToolset
from pydantic_core import to_jsonable_python

from .approvals import AsyncApprovals
from .encoding import digest
from .tool_calls import ToolCall, Verdict

__all__ = ["InboxApproval"]

_ITEM = "review_inbox_item"  # In a call's metadata, which Pydantic AI carries to its execution.
_OWN_METADATA = "pydantic_ai."
_RAW = (
    "These are the model's raw arguments. Pydantic AI has not validated them yet, so the tool may "
    "get converted values and defaults that are not shown."
)
_HIDDEN = '"**********"'  # A SecretStr in validated_args, as JSON.
_SECRET_LOST = "The edit would replace a secret with the asterisks that reviewers see in its place."


@dataclass(frozen=True)
class _Grant:
    verdict: Verdict
    is_validated: bool


@dataclass
class InboxApproval(AbstractCapability[Any]):
    """A capability that asks the inbox about each tool call that requires approval."""

    approvals: AsyncApprovals
    # Spent approvals whose tools have not started, by item. The runs of an agent share it.
    _grants: dict[int | None, _Grant] = field(default_factory=dict, repr=False, compare=False)

    async def resolve(
        self, requests: DeferredToolRequests, *, conversation_id: str | None
    ) -> DeferredToolResults:
        """For a run that ended on its requests. Resume it at once, with this capability."""
        return await self._resolve(requests, conversation_id, {})

    async def handle_deferred_tool_calls(
        self, ctx: RunContext[Any], *, requests: DeferredToolRequests
    ) -> DeferredToolResults | None:
        if not requests.approvals:
            return None
        return await self._resolve(requests, ctx.conversation_id, ctx.tools)

    async def _resolve(
        self, requests: DeferredToolRequests, thread: str | None, tools: dict[str, ToolDefinition]
    ) -> DeferredToolResults:
        parts = requests.approvals
        calls = [_to_review(each, requests, tools.get(each.tool_name), thread) for each in parts]
        answers: dict[str, ToolApproved | ToolDenied] = {}
        metadata = {}
        verdicts = await self.approvals.request_all(calls)
        for part, call, verdict in zip(parts, calls, verdicts, strict=True):
            call_id = part.tool_call_id
            edit = _edited_args(part, call, verdict) if verdict.edited else None
            if _HIDDEN in json.dumps(edit):
                await self.approvals.report(verdict.item_id, "not_run", _SECRET_LOST)
                answers[call_id] = ToolDenied(verdict.failed(_SECRET_LOST).message)
            elif verdict:
                self._grants[verdict.item_id] = _Grant(verdict, call_id in requests.validated_args)
                metadata[call_id] = {_ITEM: verdict.item_id}
                answers[call_id] = ToolApproved(override_args=edit)
            else:
                answers[call_id] = ToolDenied(verdict.message)
        return requests.build_results(approvals=answers, metadata=metadata)

    async def on_tool_validate_error(
        self, ctx: RunContext[Any], *, error: Exception, **call: Any
    ) -> NoReturn:
        if grant := self._grants.pop(_item_of(ctx), None):
            await self.approvals.report(grant.verdict.item_id, "not_run", str(error))
        raise error

    def get_wrapper_toolset(self, toolset: AbstractToolset[Any]) -> AbstractToolset[Any]:
        return _AsApproved(toolset, self.approvals, self._grants)

    def get_ordering(self) -> CapabilityOrdering:
        return CapabilityOrdering(position="innermost")

    @classmethod
    def get_serialization_name(cls) -> None:
        return None


@dataclass
class _AsApproved(WrapperToolset[Any]):
    """It runs after every hook, so it sees what the tool is given and what the tool does."""

    approvals: AsyncApprovals
    grants: dict[int | None, _Grant]

    async def call_tool(
        self, name: str, tool_args: dict[str, Any], ctx: RunContext[Any], tool: ToolsetTool[Any]
    ) -> Any:
        if (item_id := _item_of(ctx)) is None:
            return await super().call_tool(name, tool_args, ctx, tool)
        if (grant := self.grants.pop(item_id, None)) is None:
            raise ToolFailed(
                f"The tool did not run. The approval of item {item_id} has been used, or was "
                "given to another process."
            )
        verdict = grant.verdict
        # Pydantic AI validates again after an approval, and need not get the same values.
        if grant.is_validated and _as_json(tool_args) != verdict.args:
            cause = "Validation changed its arguments after they were approved."
            await self.approvals.report(item_id, "not_run", cause)
            raise ToolFailed(verdict.failed(cause).message)
        if verdict.edited:
            ctx.enqueue(f"About your call to {name}: {verdict.message}")
        args = verdict.args if grant.is_validated else None
        try:
            result = await super().call_tool(name, tool_args, ctx, tool)
        except (ApprovalRequired, CallDeferred):
            raise  # The tool has not finished, and its effect is not known.
        except Exception as error:
            await self.approvals.report(item_id, "errored", repr(error), args=args)
            raise
        await self.approvals.report(item_id, "ran", result, args=args)
        return result


def _to_review(
    part: ToolCallPart,
    requests: DeferredToolRequests,
    tool: ToolDefinition | None,
    thread: str | None,
) -> ToolCall:
    given = requests.metadata.get(part.tool_call_id, {})
    shown = {key: each for key, each in given.items() if not key.startswith(_OWN_METADATA)}
    details = {"From the tool": _as_json(shown)} if shown else {}
    if (args := requests.validated_args.get(part.tool_call_id)) is None:
        args, details["Note"] = part.args_as_dict(), _RAW
    schema = tool.parameters_json_schema if tool else {}
    return ToolCall(
        part.tool_name,
        args,
        description=(tool and tool.description) or "",
        # Validated arguments go by the function's parameters, which the schema may name otherwise.
        schema=schema if schema and args.keys() <= schema.get("properties", {}).keys() else None,
        editable=shown == given,  # Pydantic AI takes no edit of a call that it has marked as gated.
        details=details,
        thread_id=thread,
    )


def _edited_args(part: ToolCallPart, call: ToolCall, verdict: Verdict) -> Any:
    """The model's own arguments with the reviewer's changes, since they are validated again.

    The values that were shown cannot be used: a secret is hidden in them, and bytes are encoded.
    """
    raw, shown = part.args_as_dict(), call.plain_args()
    if raw and len(shown) == 1 and not shown.keys() & raw.keys():
        raw = dict.fromkeys(shown, raw)  # The only parameter is a model, and these are its fields.
    return _with_changes(raw, shown, verdict.args)


def _with_changes(raw: Any, shown: Any, approved: Any) -> Any:
    if not all(isinstance(each, dict) for each in (raw, shown, approved)):
        return approved
    kept = {name: each for name, each in raw.items() if name in approved or name not in shown}
    return kept | {
        name: _with_changes(raw.get(name), shown.get(name), each)
        for name, each in approved.items()
        if name not in shown or digest(each) != digest(shown[name])
    }


def _item_of(ctx: RunContext[Any]) -> int | None:
    metadata = ctx.tool_call_metadata
    return metadata.get(_ITEM) if isinstance(metadata, dict) else None


def _as_json(values: dict[str, Any]) -> Any:
    """As Pydantic AI writes validated_args."""
    return to_jsonable_python(values, serialize_unknown=True, bytes_mode="base64")
