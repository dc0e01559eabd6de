"""Whole threads on a LangGraph server, for a person who is waiting for the page."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any
from urllib.parse import quote, urlencode

from reviewqueue.lib.jsontext import Json
from reviewqueue.sources.base import (
    LastCheck,
    Listed,
    Rejected,
    Run,
    Snapshot,
    Target,
    TooLarge,
    Uncertain,
)
from reviewqueue.sources.langgraph import blockers, checkpoints, replies, run_events, runs
from reviewqueue.sources.langgraph.calls import thread_path
from reviewqueue.sources.langgraph.checkpoints import Checkpoint, State
from reviewqueue.sources.langgraph.run_events import Cursor, Heard
from reviewqueue.sources.langgraph.server import LONGEST_PAGE
from reviewqueue.sources.langgraph.short_timeout import LISTEN, ShortTimeoutTransport
from reviewqueue.sources.langgraph.source import LangGraphSource
from reviewqueue.sources.transport import checked_last

STUDIO = "https://smith.langchain.com/studio/thread"


class ThreadSource(LangGraphSource):
    def __init__(self, target: Target, seconds: float) -> None:
        super().__init__(target, ShortTimeoutTransport(target, seconds=seconds))
        self._url = target.url

    def with_status(self, status: str, offset: int, limit: int) -> list[Listed]:
        """Most recently changed first. A blank status is any."""
        return self.listing({"status": status} if status else {}, offset, limit)

    def state(self, key: str) -> State:
        try:
            return checkpoints.state(self.state_reply(key))
        except TooLarge:
            raise
        except Uncertain:
            if not (
                outer := blockers.state_around_remote_graph(self, key, self.newest_runs(key, 1))
            ):
                raise
            return replace(checkpoints.state(outer), in_remote_graph=True)

    def history(self, key: str, limit: int) -> list[Checkpoint]:
        """Newest first, and always from the top: servers disagree on how to ask for a page."""
        return [checkpoints.checkpoint(row) for row in self.checkpoints(key, limit)]

    def rerun_at_once(self, key: str, checkpoint: Checkpoint) -> list[str]:
        """What a rewind to that checkpoint runs again before anyone is asked."""
        return list(dict.fromkeys(self._before_asking(key, checkpoint.tasks, ())))

    def _before_asking(
        self, key: str, step: Sequence[checkpoints.Task], path: tuple[str, ...]
    ) -> Iterator[str]:
        for task in step:
            inside = (*path, task.node)
            if task.node == "__start__":
                continue
            if not task.questions:
                yield " \u203a ".join(inside)
            elif task.hides_steps:
                yield " \u203a ".join((*inside, "every step before the question"))
            elif task.subgraph:
                # It starts over, and stops at its first question.
                for row in reversed(self.checkpoints(key, LONGEST_PAGE, task.subgraph)):
                    earlier = checkpoints.checkpoint(row)
                    yield from self._before_asking(key, earlier.tasks, inside)
                    if earlier.questions:
                        break

    def runs(self, key: str) -> list[Run]:
        """The last few, newest first."""
        return [runs.run(row) for row in self.newest_runs(key, 10)]

    def listen(self, key: str, run_id: str, cursor: Cursor, seconds: float) -> Heard:
        try:
            reply = self.client.get(
                f"{_run_path(key, run_id)}/stream",
                params={"stream_mode": json.dumps(["custom", "messages-tuple"])},
                headers={"Last-Event-ID": cursor.after, "Accept": "text/event-stream"},
                extensions={LISTEN: seconds},
            )
        except Rejected:
            return Heard((), cursor, ended=True)  # The run was not made to be followed.
        return run_events.heard(reply.content, cursor, reply.extensions["ended"])

    def studio_url(self, key: str) -> str:
        return studio_url(self._url, key, self.info())

    def can_rewind(self) -> bool:
        """Whether a run from an old checkpoint asks again. Older servers replay the old answer."""
        self.info()
        return self.shows_requests and not self.repeats_ids()

    def ignores_input(self, assistant: str, key: str) -> bool:
        """Only where the graph's input schema is known, and leaves that key out."""
        try:
            schemas = replies.mapping(self.get(f"/assistants/{quote(assistant, safe='')}/schemas"))
        except (Rejected, Uncertain):
            return False  # Many graphs have a state that no schema can describe.
        taken = replies.mapping(replies.mapping(schemas.get("input_schema")).get("properties"))
        return bool(taken) and key not in taken

    def rewind(self, snapshot: Snapshot, checkpoint_id: str, marker: str, check: LastCheck) -> str:
        pinned: Json = {"checkpoint_id": checkpoint_id, "checkpoint_ns": ""}
        settings = snapshot.inherited | {"checkpoint": pinned}
        return self.resume(replace(snapshot, inherited=settings), {}, [marker], check)

    def start(self, snapshot: Snapshot, given: Json, marker: str, check: LastCheck) -> str:
        settings = snapshot.inherited | {"input": given}
        return self.resume(replace(snapshot, inherited=settings), {}, [marker], check)

    def start_thread(self, key: str, graph: str, given: Json, check: LastCheck) -> str:
        # One request, so that there is no half-made thread to explain.
        settings: dict[str, Json] = {"assistant_id": graph, "if_not_exists": "create"}
        return self.start(Snapshot(key, (), busy=False, inherited=settings), given, key, check)

    def stop(self, key: str, run_id: str, check: LastCheck) -> None:
        # The other action, rollback, would delete the run and its checkpoints.
        with checked_last(check):
            self.client.post(f"{_run_path(key, run_id)}/cancel", params={"action": "interrupt"})

    def delete(self, key: str, check: LastCheck) -> None:
        with checked_last(check):
            self.client.delete(thread_path(key))


def studio_url(url: str, key: str, info: dict[str, Any]) -> str:
    host = replies.mapping(info.get("host"))
    hosted = {
        "organizationId": replies.name(host.get("tenant_id")),
        "hostProjectId": replies.name(host.get("project_id")),
    }
    where = hosted if all(hosted.values()) else {"baseUrl": url}
    return f"{STUDIO}?{urlencode({'threadId': key, **where})}"


def _run_path(key: str, run_id: str) -> str:
    return f"{thread_path(key)}/runs/{quote(run_id, safe='')}"
