"""Finds out why a thread that waits shows no question. Each look costs a request or two."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any
from urllib.parse import quote

from reviewqueue.lib import jsontext
from reviewqueue.sources.base import Blocked, Cause, Rejected, Uncertain
from reviewqueue.sources.langgraph import inheritance, replies, runs, tasks
from reviewqueue.sources.langgraph.calls import thread_path
from reviewqueue.sources.langgraph.replies import mapping
from reviewqueue.sources.langgraph.runs import Row
from reviewqueue.sources.langgraph.server import Server


def behind_scheduled_run(server: Server, key: str, rows: Sequence[Row]) -> Blocked | None:
    in_flight = [row for row in rows if runs.run(row).in_flight]
    if not all(map(runs.is_waiting_to_start, in_flight)):
        return None
    if all(task.has_result for task in tasks.of(_plain_state(server, key))):
        return None
    return Blocked(Cause.SCHEDULED_RUN, starts_at=runs.run(in_flight[-1]).created_at)


def state_around_remote_graph(server: Server, key: str, rows: Sequence[Row]) -> object:
    """After a state with its subgraphs has failed. None unless a RemoteGraph is why."""
    with suppress(Uncertain, Rejected):
        state = _plain_state(server, key)
        due = {each.node for each in tasks.of(state) if each.row.get("checkpoint")}
        # Drawn in full, the nodes of a graph on another server are of no known type.
        for node in drawn_nodes(server, rows[0]) if due and rows else ():
            if node.get("type") == "unknown" and str(node.get("id")).partition(":")[0] in due:
                return state
    return None


def drawn_nodes(server: Server, row: Row) -> list[dict[str, Any]]:
    """The nodes of that run's graph. One in a subgraph has an id such as `child:tools`."""
    drawing = server.get(f"{_assistant_path(row)}/graph", {"xray": "true"})
    return replies.objects(mapping(drawing).get("nodes") or [])


def may_have_own_graph(server: Server, row: Row) -> bool:
    """A state is read with the assistant's settings, and a factory also sees the run's."""
    given = mapping(runs.request(row).get("context"))
    if not (given := given or inheritance.own_configurable(row)):
        return False
    try:
        assistant = mapping(server.get(_assistant_path(row)))
    except Rejected:
        return False
    usual = mapping(mapping(assistant.get("config")).get("configurable"))
    usual = usual | mapping(assistant.get("context"))
    return any(key not in usual or usual[key] != given[key] for key in given if key != "thread_id")


def lost_to_state_write(server: Server, key: str, head: object) -> Blocked | None:
    """Ending a thread on purpose is a write too, but one that changes no value."""
    before = head
    for row in server.checkpoints(key, 10):
        if replies.checkpoint_id(row) != replies.parent_id(before):
            continue
        if waiting := [each for each in tasks.of(row) if not each.has_result]:
            # Any write also saves what the step's finished tasks wrote.
            saved = {name for each in tasks.of(row) for name in mapping(each.row.get("result"))}
            old, new = (mapping(mapping(each).get("values")) for each in (row, before))
            changed = any(not jsontext.same(old.get(k), new[k]) for k in new.keys() - saved)
            asked = any(each.interrupts for each in waiting)
            return Blocked(Cause.STATE_WRITE) if changed and asked else None
        if mapping(row.get("metadata")).get("source") != "update":
            break
        before = row
    return None


def _plain_state(server: Server, key: str) -> object:
    return server.get(f"{thread_path(key)}/state")


def _assistant_path(row: Row) -> str:
    return f"/assistants/{quote(replies.required(row, 'assistant_id'), safe='')}"
