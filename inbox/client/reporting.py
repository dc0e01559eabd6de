"""Tells the inbox what the graph did with its answers.

It sends the few messages that show this, and the inbox judges them as it does a server's. The
items that a run answers are written into its checkpoints, so a later process can report them too.
"""

import json
import logging
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import httpx

from .encoding import plain
from .exchange import Address, is_busy
from .thread_state import TURN_KEY, Asking
from .waiting import Waiting

logger = logging.getLogger(__package__)

ANSWERED_KEY = "review_inbox_answered"
REPORT_SECONDS = 5.0
# Longer than what the inbox keeps, since a note on an edit comes before the result.
TEXT_LENGTH = 20_000
_EDITS = "hitl_edited_tool_calls"


class Reporter:
    def __init__(self, address: Address, waiting: Waiting) -> None:
        self._address, self._waiting = address, waiting
        self.item_ids: dict[str | None, int] = {}  # By key, as they are pushed.
        self._sent: dict[int, object] = {}
        self._finished: set[int] = set()

    def marker(self, askings: Mapping[str | None, Asking]) -> dict[str, str]:
        """Metadata for the run that answers these. A checkpoint keeps only plain values."""
        rows = [
            [self.item_ids[key], each.checkpoint_id, each.task_id] for key, each in askings.items()
        ]
        return {ANSWERED_KEY: json.dumps(rows)} if rows else {}

    async def report(
        self, graph: Any, checkpoints: Sequence[Any], turn: str | None, marker: Mapping[str, str]
    ) -> None:
        """Never raises. `marker` is the last run's, which may have left no checkpoint."""
        notes = [saved.metadata for saved in checkpoints if saved.metadata.get(TURN_KEY) == turn]
        thread = _Thread(graph, self._waiting, checkpoints)
        for item_id, checkpoint_id, task_id in _answered([*notes, marker]):
            if item_id in self._finished:
                continue
            try:
                await self._report(item_id, await thread.evidence(checkpoint_id, task_id))
            except Exception as error:
                logger.warning(
                    "The report on item %s failed (%r). The run goes on.", item_id, error
                )
                if isinstance(error, httpx.RequestError):
                    break  # Each of the others would wait as long.

    async def _report(self, item_id: int, evidence: dict[str, Any] | None) -> None:
        if evidence and evidence != self._sent.get(item_id):
            path = f"/items/{item_id}/effects"
            body = json.dumps({"evidence": evidence}).encode()
            response = await self._waiting.send(
                self._address.request("POST", path, body, REPORT_SECONDS)
            )
            status = response.status_code
            if is_busy(response):
                response.raise_for_status()  # The next report tries again.
            if not response.is_success and status != 404:  # An older inbox takes no reports.
                logger.warning(
                    "The inbox refused the report on item %s (HTTP %s).", item_id, status
                )
            self._sent[item_id] = evidence
        if not evidence or evidence["after"]["ended"]:
            self._finished.add(item_id)


def _answered(notes: Sequence[Mapping[str, Any]]) -> list[tuple[Any, ...]]:
    markers = {note[ANSWERED_KEY] for note in notes if ANSWERED_KEY in note}
    return sorted({tuple(row) for marker in markers for row in json.loads(marker)})


class _Thread:
    def __init__(self, graph: Any, waiting: Waiting, checkpoints: Sequence[Any]) -> None:
        self._graph, self._waiting = graph, waiting
        self._saved = {saved.checkpoint["id"]: saved for saved in checkpoints}

    async def evidence(self, checkpoint_id: str, task_id: str) -> dict[str, Any] | None:
        """None for a question that names none of the tools that the model had just called."""
        start = self._saved.get(checkpoint_id)
        if start is None or (asked := await self._state(start)) is None:
            return None
        message = _newest_with_calls(asked)
        payloads = repr(
            [
                value
                for task, channel, value in start.pending_writes or ()
                if (task, channel) == (task_id, "__interrupt__")
            ]
        )
        calls = message.tool_calls if message else []
        named = {call["id"] for call in calls if repr(call["name"]) in payloads}
        if not named:
            return None
        after, ended = await self._last_of_turn(start, asked, message.id)
        tasks = [{"node": task.name, "asking": task.id == task_id} for task in asked.tasks]
        running = [
            {"node": task.name, "error": _error(task.error)}
            for task in after.tasks
            if not task.result
        ]
        return {
            "asked": {"values": _excerpt(asked, message.id, named), "tasks": tasks},
            "after": {
                "values": _excerpt(after, message.id, named),
                "tasks": [] if ended else running,
                "ended": ended,
            },
        }

    async def _last_of_turn(self, start: Any, state: Any, message_id: str) -> tuple[Any, bool]:
        """The state before newer calls, a summary or a write by hand, and whether it is final."""
        saved = start
        for saved in self._descendants(start):
            later = await self._state(saved)
            newest = _newest_with_calls(later)
            if not _is_ours(saved) or not newest or newest.id != message_id:
                return state, True
            state = later
        if any(_namespace(each) == _namespace(saved) for each in self._after(saved)):
            return state, True  # Someone has gone back and taken another way.
        # Only a state that is read without an id holds the output of the tasks that have finished.
        return await self._state(saved, newest=True), False

    def _after(self, saved: Any) -> Iterator[Any]:
        return (each for key, each in self._saved.items() if key > saved.checkpoint["id"])

    def _descendants(self, saved: Any) -> Iterator[Any]:
        children = {
            each.parent_config["configurable"]["checkpoint_id"]: each
            for _, each in sorted(self._saved.items(), reverse=True)
            if each.parent_config and _namespace(each) == _namespace(saved)
        }
        while saved := children.get(saved.checkpoint["id"]):
            yield saved

    async def _state(self, saved: Any, *, newest: bool = False) -> Any:
        # Not the checkpoint's own values: deepagents stores only the changes to its messages.
        where = {
            "thread_id": saved.config["configurable"]["thread_id"],
            "checkpoint_ns": _namespace(saved),
        } | ({} if newest else {"checkpoint_id": saved.checkpoint["id"]})
        try:
            return await self._waiting.call(self._graph, "get_state", {"configurable": where})
        except ValueError:
            return None  # Older LangGraph cannot read a subgraph that a tool calls.


def _is_ours(saved: Any) -> bool:
    """A step of a run that this client made. Any other may follow another answer."""
    metadata = saved.metadata
    return metadata.get("source") == "loop" and (TURN_KEY in metadata or ANSWERED_KEY in metadata)


def _namespace(saved: Any) -> str:
    return str(saved.config["configurable"].get("checkpoint_ns", ""))


def _error(error: object) -> str:
    text = repr(error) if isinstance(error, BaseException) else str(error or "")
    return text[:TEXT_LENGTH]


def _messages(state: Any) -> list[Any]:
    messages = state.values.get("messages") if isinstance(state.values, Mapping) else None
    return messages if isinstance(messages, list) else []


def _newest_with_calls(state: Any) -> Any:
    return next((m for m in reversed(_messages(state)) if getattr(m, "tool_calls", None)), None)


def _excerpt(state: Any, message_id: str, named: set[str]) -> dict[str, Any]:
    """From that message on. Only the calls in `named` keep their arguments and results."""
    messages = _messages(state)
    start = next(n for n, each in enumerate(messages) if getattr(each, "id", None) == message_id)
    edits = {key: edit for key, edit in (state.values.get(_EDITS) or {}).items() if key in named}
    excerpt = {"messages": [_message(each, named) for each in messages[start:]], _EDITS: edits}
    return dict(plain(excerpt, "The messages"))


def _message(message: Any, named: set[str]) -> dict[str, Any]:
    row = {"type": message.type, "id": message.id}
    if calls := getattr(message, "tool_calls", None):
        row["tool_calls"] = [
            {"id": c["id"], "name": c["name"], "args": c["args"] if c["id"] in named else {}}
            for c in calls
        ]
    if message.type == "tool":
        row |= {"tool_call_id": message.tool_call_id, "status": message.status}
        if message.tool_call_id in named:
            row |= {
                "content": str(message.text)[:TEXT_LENGTH],
                "additional_kwargs": {"lc_source": message.additional_kwargs.get("lc_source")},
                "response_metadata": {
                    "context_editing": message.response_metadata.get("context_editing")
                },
            }
    return row
