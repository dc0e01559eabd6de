"""A LangGraph server. docs/reference/servers.md says how they differ.

What a server can do is learned from its replies, never from its name.
"""

import re
import uuid
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any
from weakref import WeakValueDictionary

import httpx

from reviewqueue.lib import large_json
from reviewqueue.lib.jsontext import Json, digest
from reviewqueue.questions import schemas
from reviewqueue.questions.effects import Finding, ToolCall
from reviewqueue.questions.model import Answer, Kind, Part, Question
from reviewqueue.questions.stages import WaitingStage
from reviewqueue.sources.base import (
    CheckpointState,
    LastCheck,
    Listed,
    Rejected,
    Run,
    Snapshot,
    SourceError,
    Target,
    Unavailable,
)
from reviewqueue.sources.langgraph import (
    assistants,
    fidelity,
    inheritance,
    messages,
    replies,
    runs,
    waiting,
)
from reviewqueue.sources.langgraph.calls import thread_path
from reviewqueue.sources.langgraph.reading import ThreadReading
from reviewqueue.sources.langgraph.server import Server
from reviewqueue.sources.transport import checked_last


class LangGraphSource(Server):
    def __init__(self, target: Target, transport: httpx.BaseTransport | None = None) -> None:
        super().__init__(target, transport)
        self._graph = target.graph
        self._stages = target.stages
        definitions = [stage.definition for stage in target.stages]
        self._lens = f":{digest(definitions)[:8]}" if definitions else ""
        self._can_filter_values: bool | None = None
        # Rows that a caller still holds. They spare the read that follows a request.
        self._lately_listed = WeakValueDictionary[str, Listed]()
        self._can_select = True
        self._takes_context_with_configurable = True

    def check(self) -> list[str]:
        try:
            graphs = assistants.graphs(self)
        except Rejected as error:
            raise Rejected(
                f"This is not a LangGraph server: it answered HTTP {error.status}."
            ) from None
        if missing := self._missing_from(graphs):
            raise Rejected(missing)
        # A key can be allowed to list graphs and not threads.
        self.threads(paused_only=True, offset=0, limit=1)
        return graphs

    def missing_graph(self) -> str:
        try:
            if assistants.exists(self, self._graph):
                return ""  # One request, however many assistants there are.
            # A key can be allowed to read threads and be shown no graphs.
            graphs = assistants.graphs(self) if self._graph else []
            return self._missing_from(graphs) if graphs else ""
        except SourceError:
            return ""

    def _missing_from(self, graphs: list[str]) -> str:
        if not self._graph or self._graph in graphs or assistants.exists(self, self._graph):
            return ""
        return (
            f"The deployment has no graph or assistant “{self._graph}”. "
            f"Its graphs are: {', '.join(graphs) or 'none'}."
        )

    def threads(self, *, paused_only: bool, offset: int, limit: int) -> list[Listed]:
        return self.listing({"status": "interrupted"} if paused_only else {}, offset, limit)

    def count_paused(self) -> int:
        try:
            count = self.post("/threads/count", self._scope() | {"status": "interrupted"})
        except SourceError:
            return 0  # The listing that follows reports real faults.
        return count if isinstance(count, int) and 0 < count < 2**31 else 0

    def listable_stages(self) -> Sequence[WaitingStage]:
        if self._stages and self._can_filter_values is None:
            # A server that ignored the filter would list every idle thread, at every sweep.
            impossible = {"status": "idle", "values": {self._stages[0].key: str(uuid.uuid4())}}
            try:
                self._can_filter_values = not self.listing(impossible, 0, 1)
            except Rejected:
                return ()
        return self._stages if self._can_filter_values else ()

    def threads_at(self, stage: WaitingStage, *, offset: int, limit: int) -> list[Listed]:
        return self.listing({"status": "idle", "values": {stage.key: stage.value}}, offset, limit)

    def thread(self, key: str) -> Listed | None:
        try:
            return self._listed(self.get(thread_path(key)))
        except Rejected as error:
            if error.status in (404, 422):
                return None
            raise

    def may_be_asking(self, listed: Listed) -> bool:
        if listed.status in ("interrupted", "error") or (listed.status == "idle" and self._stages):
            return True
        if listed.status not in ("idle", "busy"):
            return False
        rows = self.newest_runs(listed.key, 1)
        if listed.status == "busy":
            return any(map(runs.is_waiting_to_start, rows))
        if not rows:
            return bool(listed.graph)  # A copy has its original's graph, and none of its runs.
        # Cancelling a run can leave a thread idle with its question still live, and so can a later
        # write to its state. Where runs do not show their request, so does a breakpoint.
        finished = runs.run(rows[0]).succeeded and runs.shows_request(rows[0])
        return not finished or replies.later(listed.updated_at, rows[0].get("updated_at"))

    def read(self, key: str, back_to: Collection[str] = ()) -> Snapshot | None:
        reading = ThreadReading(self, key, set(back_to) - {""}, self._lately_listed.get(key))
        try:
            with large_json.sharing():
                return reading.snapshot(self._stages)
        except Rejected as error:
            if error.status != 404:
                raise
            # A 404 can also mean a missing graph or a wrong URL, and neither closes a question.
            self.threads(paused_only=True, offset=0, limit=1)
            if self.thread(key):
                raise
            return None

    def resume(
        self,
        snapshot: Snapshot,
        answers: Mapping[str, Json],
        markers: Sequence[str],
        last_check: LastCheck,
    ) -> str:
        command, notes = self._command(snapshot, answers)
        notes[runs.MARKER] = " ".join(markers)
        request: dict[str, Any] = snapshot.inherited | {
            "metadata": replies.mapping(snapshot.inherited.get("metadata")) | notes,
            "multitask_strategy": "reject",
        }
        if self.shows_requests:
            request |= inheritance.followable(request.get("stream_mode"))
        else:
            # Only here, since other servers copy the config's metadata into the thread.
            config = request.get("config", {})
            notes = config.get("metadata", {}) | notes | {runs.ANSWERED: " ".join(answers)}
            request["config"] = config | {"metadata": notes}
            if not answers and "input" not in request:
                request.setdefault("checkpoint", {})  # It insists on one. This pins nothing.
        if command:
            request["command"] = command
        if "resume" in command and replies.mapping(self._info.get("flags")).get("strict_resume"):
            request["strict_resume"] = True
        with checked_last(last_check):
            return replies.required(self._start_run(snapshot.key, request), "run_id")

    def end(self, snapshot: Snapshot, last_check: LastCheck) -> None:
        with checked_last(last_check):
            self.post(f"{thread_path(snapshot.key)}/state", {"values": None, "as_node": "__end__"})

    def copy(self, snapshot: Snapshot, last_check: LastCheck) -> None:
        with checked_last(last_check):
            self.post(f"{thread_path(snapshot.key)}/state", {"values": None, "as_node": "__copy__"})

    def write(
        self, snapshot: Snapshot, stage: WaitingStage, value: Json, last_check: LastCheck
    ) -> str:
        values = {stage.write: value}
        fidelity.refuse_what_would_change(values, doubles="langgraph_js_version" in self._info)
        request = {"values": values} | ({"as_node": stage.as_node} if stage.as_node else {})
        with checked_last(last_check):
            return waiting.step(self.post(f"{thread_path(snapshot.key)}/state", request)).id

    def steps_since(self, key: str, checkpoint_id: str) -> list[CheckpointState]:
        return self.steps(key, lambda step: step.id <= checkpoint_id)

    def edited_before(self, key: str, checkpoint_id: str, run: Run, subgraph: str = "") -> bool:
        writes = self._writes_after(key, checkpoint_id, subgraph)
        return any(not replies.later(row.get("created_at"), run.created_at) for row in writes)

    def tool_calls(
        self, snapshot: Snapshot, interrupt_id: str, question: Question
    ) -> tuple[ToolCall | None, ...]:
        return messages.tool_calls(self, snapshot.key, snapshot.reply, interrupt_id, question)

    def must_search(self, snapshot: Snapshot, interrupt_id: str, question: Question) -> bool:
        return messages.must_search(snapshot.reply, interrupt_id, question)

    def effects(
        self,
        snapshot: Snapshot,
        asked_at: str,
        run_id: str,
        parts: Sequence[Part],
        answers: Sequence[Answer],
        calls: Sequence[ToolCall | None],
    ) -> tuple[Finding, ...] | None:
        key = snapshot.key
        if messages.is_by_hand(snapshot.reply) and snapshot.checkpoint_id != asked_at:
            return None
        found = messages.findings(self, key, snapshot.reply, parts, answers, calls)
        namespaces = {call.namespace for call in calls if call}
        # Otherwise that run alone led from the question to this very state.
        if namespaces != {""} or run_id != snapshot.newest_run_id:
            if any(self._writes_after(key, asked_at, each) for each in namespaces):
                return None
            if [row.get("run_id") for row in self.newest_runs(key, 1)] != [snapshot.newest_run_id]:
                raise Unavailable("The thread ran while it was being read.")
        return found

    def effects_of_run(
        self,
        key: str,
        run_id: str,
        parts: Sequence[Part],
        answers: Sequence[Answer],
        calls: Sequence[ToolCall | None],
    ) -> tuple[Finding, ...]:
        return messages.findings_of_run(self, key, run_id, parts, answers, calls)

    def _writes_after(self, key: str, checkpoint_id: str, subgraph: str) -> list[runs.Row]:
        return [
            row
            for row in self.latest_writes(key, checkpoint_id, subgraph)
            if replies.mapping(row.get("metadata")).get("source") == "update"
            # Checkpoint ids sort by time.
            and replies.checkpoint_id(row) > checkpoint_id
        ]

    def listing(self, where: dict[str, Any], offset: int, limit: int) -> list[Listed]:
        query = {"offset": offset, "limit": limit, "sort_by": "updated_at", "sort_order": "desc"}
        rows = replies.objects(self._search(query | self._scope() | where))
        return [self._listed(row) for row in rows]

    def _scope(self) -> dict[str, Any]:
        kind = "assistant_id" if assistants.is_id(self._graph) else "graph_id"
        return {"metadata": {kind: self._graph}} if self._graph else {}

    def _listed(self, row: object) -> Listed:
        listed = replies.listed(row)
        if listed.status == "idle" and self._lens:
            listed = replace(listed, lens=self._lens)
        self._lately_listed[listed.key] = listed
        return listed

    def _command(
        self, snapshot: Snapshot, answers: Mapping[str, Json]
    ) -> tuple[dict[str, Json], dict[str, Any]]:
        """The run's command, and what a later reading needs to be told about it."""
        if not answers:
            return {}, {}
        doubles = "langgraph_js_version" in self._info
        asked = snapshot.pending[0].asked if snapshot.pending else None
        if asked and asked.kind == Kind.BREAKPOINT:
            changes = replies.mapping(answers.get(""))
            editable = schemas.properties(asked.response_schema, asked.response_schema)
            if not changes or changes.keys() - editable.keys():
                raise Rejected("Nothing was sent: this edit would not reach the step that is due.")
            fidelity.refuse_what_would_change({"update": changes}, doubles=doubles)
            return {"update": changes}, {}
        fidelity.refuse_what_would_change(answers, doubles=doubles)
        notes: dict[str, Any] = {runs.FROM_THREAD: True} if snapshot.shows_no_tasks else {}
        if snapshot.holds_old_answer:
            [(interrupt_id, value), *_] = answers.items()
            # Only an id carries every falsy value.
            if snapshot.can_replace_old_answer and value and not fidelity.needs_an_id(value):
                return {"resume": value}, notes | {runs.ANSWERED: interrupt_id}
            notes[runs.BESIDE_OLD_ANSWER] = True
        # A server without interrupt ids would hand the map itself to the graph.
        return {"resume": answers.get("", dict(answers))}, notes

    def _start_run(self, key: str, request: dict[str, Any]) -> object:
        path = f"{thread_path(key)}/runs"
        if not ("context" in request and "configurable" in request["config"]):
            return self.post(path, request)
        if self._takes_context_with_configurable:
            try:
                return self.post(path, request)
            except Rejected as error:
                if error.status != 400 or not re.search("configurable and context", str(error)):
                    raise
            self._takes_context_with_configurable = False
        # A server that refuses the two together makes the context from the configurable.
        return self.post(path, {name: part for name, part in request.items() if name != "context"})

    def _search(self, query: dict[str, Any]) -> object:
        if self._can_select:
            columns = ["thread_id", "status", "updated_at", "metadata"]
            try:
                return self.post("/threads/search", query | {"select": columns})
            except Rejected as error:
                if error.status != 422:
                    raise
        rows = self.post("/threads/search", query)
        self._can_select = False
        return rows
