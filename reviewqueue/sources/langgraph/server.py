"""The reads in which servers differ. What one can do is learned from its replies."""

import re
import time
from collections.abc import Callable
from itertools import pairwise
from typing import Any

import httpx

from reviewqueue.sources.base import CheckpointState, Rejected, SourceError, Target, Unavailable
from reviewqueue.sources.langgraph import replies, runs, tasks, waiting
from reviewqueue.sources.langgraph.calls import Caller, thread_path
from reviewqueue.sources.langgraph.runs import Row

INFO_SECONDS = 300
LONGEST_PAGE = 1000


class Server(Caller):
    def __init__(self, target: Target, transport: httpx.BaseTransport | None) -> None:
        super().__init__(target, transport)
        self.shows_requests = True
        self._can_filter_history = True
        self._lists_newest_run_first = True
        self._info: dict[str, Any] = {}
        self._info_due = 0.0

    def checkpoints(self, key: str, limit: int, subgraph: str = "", **metadata: str) -> list[Row]:
        """Rows of the thread's history, newest first."""
        query: dict[str, Any] = {"checkpoint": {"checkpoint_ns": subgraph}} if subgraph else {}
        query |= {"limit": limit} | ({"metadata": metadata} if metadata else {})
        return replies.objects(self.post(f"{thread_path(key)}/history", query))

    def latest_writes(self, key: str, back_to: str, subgraph: str) -> list[Row]:
        """Enough checkpoints to hold the latest writes by hand since that one."""
        if self._can_filter_history:
            try:
                return self.checkpoints(key, 3, subgraph, source="update")
            except Unavailable:
                raise
            except SourceError:
                pass  # If the filter is not the cause, the next request fails too.
        for limit in (10, 100, LONGEST_PAGE):
            rows = self.checkpoints(key, limit, subgraph)
            if len(rows) < limit or replies.checkpoint_id(rows[-1]) <= back_to:
                break
        self._can_filter_history = False
        return rows

    def steps(
        self, key: str, far_enough: Callable[[CheckpointState], bool]
    ) -> list[CheckpointState]:
        for limit in (3, 30, LONGEST_PAGE):
            steps = [waiting.step(row) for row in self.checkpoints(key, limit)]
            if len(steps) < limit or any(map(far_enough, steps)):
                break
        return steps

    def newest_runs(self, key: str, limit: int) -> list[Row]:
        """The newest, newest first, without any that was cancelled before its time."""
        asked = limit
        while True:
            rows = self._listed_runs(key, asked)
            real = [row for row in rows if not runs.never_started(row)]
            if len(real) >= limit or len(rows) < asked or asked >= LONGEST_PAGE:
                return real[:limit]
            asked = min(asked * 10, LONGEST_PAGE)

    def _listed_runs(self, key: str, limit: int) -> list[Row]:
        """Newest first, in whichever order the server lists them."""
        path = f"{thread_path(key)}/runs"
        if self._lists_newest_run_first:
            # It takes two to show the order.
            rows = replies.objects(self.get(path, {"limit": max(limit, 2)}))
            if rows:
                self.shows_requests = runs.shows_request(rows[0])
            if not any(
                replies.later(b.get("created_at"), a.get("created_at")) for a, b in pairwise(rows)
            ):
                return rows[:limit]
            self._lists_newest_run_first = False
        rows = replies.objects(self.get(path, {"limit": LONGEST_PAGE}))
        if len(rows) >= LONGEST_PAGE:
            raise Rejected(
                "This thread has too many runs to find its newest, since the deployment lists "
                "the oldest first. Delete some of its old runs."
            )
        return sorted(rows, key=lambda row: replies.moment(row.get("created_at")))[::-1][:limit]

    def state_reply(self, key: str) -> object:
        return self.get(f"{thread_path(key)}/state", {"subgraphs": "true"})

    def repeats_ids(self) -> bool:
        version = re.findall(r"\d+", str(self._info.get("langgraph_py_version", "")))
        return [int(number) for number in version[:2]] < [1, 3]

    def answered_together(self, state: object, asking: set[str]) -> tuple[frozenset[str], ...]:
        """The groups of those interrupt ids that must go in one run."""
        due = tasks.of(state) if self._may_rerun_siblings() else ()
        return tuple(replies.interrupt_ids_within(task.row) & asking for task in due)

    def _may_rerun_siblings(self) -> bool:
        """Older versions forget a subgraph's finished tasks when it is resumed again."""
        return not self._info or ("langgraph_py_version" in self._info and self.repeats_ids())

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
