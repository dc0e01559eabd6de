"""Reads a thread's state and its history, for a person to look at."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any

from reviewqueue.lib import jsontext
from reviewqueue.lib.jsontext import Json
from reviewqueue.sources.langgraph import tasks
from reviewqueue.sources.langgraph.replies import mapping, name, not_langgraph, objects


@dataclass(frozen=True)
class Task:
    node: str
    questions: tuple[Json, ...]  # Of several asked in turn, a server keeps only the last.
    done: bool
    error: str
    subgraph: str = ""  # The namespace of the subgraph that its question came from.
    hides_steps: bool = False  # It came from a subgraph that the server cannot show.


@dataclass(frozen=True)
class Checkpoint:
    """The thread between two steps, with the tasks of the step that starts there."""

    id: str
    parent_id: str
    created_at: datetime | None
    source: str  # input, loop, update or fork
    step: int | None
    tasks: tuple[Task, ...]

    @property
    def questions(self) -> list[Json]:
        return [question for task in self.tasks for question in task.questions]

    @property
    def nodes(self) -> list[str]:
        return list(dict.fromkeys(task.node for task in self.tasks if task.node != "__start__"))


@dataclass(frozen=True)
class Scope:
    """The values of the graph, or of a subgraph that it is now inside."""

    path: tuple[str, ...]
    values: Json


@dataclass(frozen=True)
class State:
    scopes: tuple[Scope, ...]  # Outermost first.
    next: tuple[str, ...]  # The nodes that are running or are to run, each with its path.
    asking: bool
    errors: tuple[str, ...]
    in_remote_graph: bool = False  # Its own state cannot be read.


def when(value: object) -> datetime | None:
    try:
        parsed = datetime.fromisoformat(name(value))
        return parsed.astimezone(UTC) if parsed.tzinfo else parsed.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        return None


def checkpoint(row: dict[str, Any]) -> Checkpoint:
    metadata = mapping(row.get("metadata"))
    if not (identity := name(mapping(row.get("checkpoint")).get("checkpoint_id"))):
        raise not_langgraph()
    return Checkpoint(
        id=identity,
        parent_id=name(mapping(row.get("parent_checkpoint")).get("checkpoint_id")),
        created_at=when(row.get("created_at")),
        source=name(metadata.get("source")),
        step=metadata["step"] if isinstance(metadata.get("step"), int) else None,
        tasks=tuple(map(_with_subgraph, tasks.of(row))),
    )


def state(reply: object, path: tuple[str, ...] = ()) -> State:
    if not isinstance(reply, dict) or "tasks" not in reply:
        raise not_langgraph()
    parts = [State((Scope(path, reply.get("values")),), (), asking=False, errors=())]
    for row in objects(reply["tasks"] or []):
        task = _task(row)
        inside = (*path, task.node)
        if task.done:
            continue
        # A subgraph's own state is the truth: its parent's task lags behind.
        if mapping(row.get("state")).get("tasks"):
            parts.append(state(row["state"], inside))
        else:
            errors = (f"{task.node}: {task.error}",) if task.error else ()
            parts.append(State((), (" \u203a ".join(inside),), bool(task.questions), errors))
    return State(
        scopes=tuple(scope for part in parts for scope in part.scopes),
        next=tuple(dict.fromkeys(node for part in parts for node in part.next)),
        asking=any(part.asking for part in parts),
        errors=tuple(error for part in parts for error in part.errors),
    )


def _with_subgraph(task: tasks.Task) -> Task:
    named = name(mapping(task.row.get("checkpoint")).get("checkpoint_ns"))
    return replace(_task(task.row), subgraph=named, hides_steps=task.asks_from_within and not named)


def _task(row: dict[str, Any]) -> Task:
    questions = tuple(each.get("value") for each in objects(row.get("interrupts") or []))
    error = jsontext.storable(str(row.get("error") or ""), 2000)
    return Task(
        node=name(row.get("name")),
        questions=questions,
        done=bool(row.get("result")) or (row.get("result") == {} and not questions),
        error="" if error.startswith("CancelledError") else error,  # That is only a stop.
    )
