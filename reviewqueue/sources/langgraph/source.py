"""A LangGraph server. docs/servers.md says how they differ.

What a server can do is learned from its replies, never from its name.
"""

import re
import time
import uuid
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import Any
from weakref import WeakValueDictionary

import httpx

from reviewqueue.lib.jsontext import Json, JsonObject, digest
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
from reviewqueue.sources.langgraph import assistants, fidelity, metadata, replies, state, waiting
from reviewqueue.sources.langgraph.calls import Caller, thread_path
from reviewqueue.sources.transport import checked_last

INFO_SECONDS = 300
FIRST_RUNS = 5
LONGEST_PAGE = 1000


class LangGraphSource(Caller):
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
        self._can_filter_history = True
        self._lists_newest_run_first = True
        self.shows_requests = True
        self._takes_context_with_configurable = True
        self._info: dict[str, Any] = {}
        self._info_due = 0.0

    def check(self) -> list[str]:
        try:
            graphs = assistants.graphs(self)
        except Rejected as error:
            raise Rejected(
                f"This is not a LangGraph server: it answered HTTP {error.status}."
            ) from None
        if self._graph and self._graph not in graphs and not assistants.exists(self, self._graph):
            raise Rejected(
                f"The deployment has no graph or assistant “{self._graph}”. "
                f"Its graphs are: {', '.join(graphs) or 'none'}."
            )
        # A key can be allowed to list graphs and not threads.
        self.threads(paused_only=True, offset=0, limit=1)
        return graphs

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
        # Cancelling a run can leave a thread idle with its question still live. Where runs do not
        # show their request, so does a breakpoint.
        return listed.status == "idle" and any(
            not (replies.run(row).succeeded and replies.shows_request(row))
            for row in self.newest_runs(listed.key, 1)
        )

    def read(self, key: str, back_to: Collection[str] = ()) -> Snapshot | None:
        try:
            return self._read(key, set(back_to) - {""})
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
        fidelity.refuse_what_would_change(answers, doubles="langgraph_js_version" in self._info)
        notes = {replies.MARKER: " ".join(markers)}
        request: dict[str, Any] = snapshot.inherited | {
            "metadata": notes,
            "multitask_strategy": "reject",
        }
        if self.shows_requests:
            request |= _followable(request.get("stream_mode"))
        else:
            # Only here, since other servers copy the config's metadata into the thread.
            notes = notes | {replies.ANSWERED: " ".join(answers)}
            request["config"] = request.get("config", {}) | {"metadata": notes}
            if not answers and "input" not in request:
                request.setdefault("checkpoint", {})  # It insists on one. This pins nothing.
        if answers:
            # A server without interrupt ids would hand the map itself to the graph.
            request["command"] = {"resume": answers.get("", dict(answers))}
            if replies.mapping(self._info.get("flags")).get("strict_resume"):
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
        return self._steps(key, lambda step: step.id <= checkpoint_id)

    def edited_before(self, key: str, checkpoint_id: str, run: Run, subgraph: str = "") -> bool:
        return any(
            replies.mapping(row.get("metadata")).get("source") == "update"
            # Checkpoint ids sort by time.
            and _checkpoint_id(row) > checkpoint_id
            and not _later(row.get("created_at"), run.created_at)
            for row in self._history(key, checkpoint_id, subgraph)
        )

    def repeats_ids(self) -> bool:
        version = re.findall(r"\d+", str(self._info.get("langgraph_py_version", "")))
        return [int(number) for number in version[:2]] < [1, 3]

    def _read(self, key: str, back_to: set[str]) -> Snapshot:
        self.info()  # Now, so that no request stands between the check and the send.
        reply = self.state_reply(key) if self._looks_newly_paused(key, back_to) else None
        rows = self._runs_back_to(key, back_to)
        runs = tuple(replies.run(row) for row in rows)
        if any(run.in_flight for run in runs):
            return Snapshot(key, runs, busy=True)
        # Otherwise a state is known to belong to a run only if read between two looks at that run.
        is_final = bool(rows) and state.is_where_it_paused(rows[0], reply)
        if not is_final:
            reply = self.state_reply(key)
        head = waiting.step(reply)
        snapshot = waiting.with_stage(
            state.snapshot(key, runs, reply), head, self._stages, partial(self._steps, key)
        )
        if snapshot.pending:
            snapshot = replace(
                snapshot, state=head.values, metadata=self._metadata(key, rows, reply)
            )
        if not is_final and _run_ids(self.newest_runs(key, 1)) != _run_ids(rows[:1]):
            return Snapshot(key, runs, busy=True)
        # The checkpoint can be older than the question, and the run than a write to the state.
        times = [replies.mapping(reply).get("created_at"), *(r.get("updated_at") for r in rows[:1])]
        paused_at = max(map(replies.name, times))
        snapshot = replace(snapshot, paused_at=paused_at)
        if self._may_rerun_siblings():
            asking = {each.interrupt_id for each in snapshot.pending}
            tasks = replies.objects(replies.mapping(reply)["tasks"] or [])
            groups = tuple(replies.interrupt_ids_within(task) & asking for task in tasks)
            snapshot = replace(snapshot, together=groups)
        if rows:
            return replace(snapshot, inherited=replies.inherited(rows[0]))
        listed = self.thread(key)
        assistant = (listed.assistant or listed.graph) if listed else ""
        return replace(snapshot, inherited={"assistant_id": assistant})

    def _looks_newly_paused(self, key: str, back_to: set[str]) -> bool:
        listed = None if back_to else self._lately_listed.get(key)
        return bool(listed and listed.status == "interrupted" and self.shows_requests)

    def _metadata(self, key: str, runs: list[dict[str, Any]], state: object) -> JsonObject:
        # A resume inherits none, so who started the work can be any number of runs back.
        if len(runs) >= FIRST_RUNS:
            runs = self.newest_runs(key, LONGEST_PAGE)
        listed = self._lately_listed.get(key)
        made = [replies.mapping(each).get("created_at") for each in (state, *runs[:1])]
        # Policies go by it, so a listing from before this question will not do.
        if listed and listed.status != "busy" and all(_later(listed.updated_at, t) for t in made):
            return metadata.gather({"metadata": listed.metadata}, runs)
        return metadata.gather(self.get(thread_path(key)), runs)

    def state_reply(self, key: str) -> object:
        return self.get(f"{thread_path(key)}/state", {"subgraphs": "true"})

    def _steps(
        self, key: str, far_enough: Callable[[CheckpointState], bool]
    ) -> list[CheckpointState]:
        for limit in (3, 30, LONGEST_PAGE):
            rows = replies.objects(self.post(f"{thread_path(key)}/history", {"limit": limit}))
            steps = [waiting.step(row) for row in rows]
            if len(steps) < limit or any(map(far_enough, steps)):
                break
        return steps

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

    def _may_rerun_siblings(self) -> bool:
        """Older versions forget a subgraph's finished tasks when it is resumed again."""
        return not self._info or ("langgraph_py_version" in self._info and self.repeats_ids())

    def _runs_back_to(self, key: str, back_to: set[str]) -> list[dict[str, Any]]:
        # Always from the top, since a run that starts between two pages would shift them.
        limit = FIRST_RUNS
        while True:
            rows = self.newest_runs(key, limit)
            reaches = back_to <= {row.get("run_id") for row in rows}
            if reaches or len(rows) < limit or limit >= LONGEST_PAGE:
                return rows
            limit = min(limit * 10, LONGEST_PAGE)

    def newest_runs(self, key: str, limit: int) -> list[dict[str, Any]]:
        """The newest, newest first, in whichever order the server lists them."""
        path = f"{thread_path(key)}/runs"
        if self._lists_newest_run_first:
            # It takes two to show the order.
            rows = replies.objects(self.get(path, {"limit": max(limit, 2)}))
            if rows:
                self.shows_requests = replies.shows_request(rows[0])
            if not any(_later(b.get("created_at"), a.get("created_at")) for a, b in pairwise(rows)):
                return rows[:limit]
            self._lists_newest_run_first = False
        rows = replies.objects(self.get(path, {"limit": LONGEST_PAGE}))
        if len(rows) >= LONGEST_PAGE:
            raise Rejected(
                "This thread has too many runs to find its newest, since the deployment lists "
                "the oldest first. Delete some of its old runs."
            )
        return sorted(rows, key=lambda row: replies.moment(row.get("created_at")))[::-1][:limit]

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

    def _history(self, key: str, back_to: str, subgraph: str) -> list[dict[str, Any]]:
        """Enough checkpoints to hold the latest writes by hand since that one."""
        path = f"{thread_path(key)}/history"
        where: dict[str, Any] = {"checkpoint": {"checkpoint_ns": subgraph}} if subgraph else {}
        if self._can_filter_history:
            try:
                query = where | {"limit": 3, "metadata": {"source": "update"}}
                return replies.objects(self.post(path, query))
            except Unavailable:
                raise
            except SourceError:
                pass  # If the filter is not the cause, the next request fails too.
        for limit in (10, 100, LONGEST_PAGE):
            rows = replies.objects(self.post(path, where | {"limit": limit}))
            if len(rows) < limit or _checkpoint_id(rows[-1]) <= back_to:
                break
        self._can_filter_history = False
        return rows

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

    def info(self) -> dict[str, Any]:
        """What the server says of itself. It is asked again only now and then."""
        if time.monotonic() >= self._info_due:
            try:
                self._info = replies.mapping(self.get("/info"))
                self._info_due = time.monotonic() + INFO_SECONDS
                self._can_filter_history = True  # What stopped it may have been a passing fault.
            except SourceError:
                # A gateway may hide this page. The other requests report real faults.
                self._info_due = time.monotonic() + INFO_SECONDS / 30
        return self._info


def _followable(inherited: object) -> dict[str, Any]:
    """Without these, whoever joins the run's stream later sees nothing."""
    modes = inherited if isinstance(inherited, list) else [inherited or "values"]
    # Asked for both forms of messages, the server sends only the tuples.
    added = ["custom", "messages-tuple"]
    kept = [mode for mode in modes if mode not in ("messages", *added)]
    return {"stream_mode": kept + added, "stream_resumable": True, "stream_subgraphs": True}


def _run_ids(rows: list[dict[str, Any]]) -> list[object]:
    return [row.get("run_id") for row in rows]


def _checkpoint_id(row: dict[str, Any]) -> str:
    return replies.name(replies.mapping(row.get("checkpoint")).get("checkpoint_id"))


def _later(first: object, second: object) -> bool:
    try:
        return replies.moment(first) > replies.moment(second)
    except SourceError:
        return False
