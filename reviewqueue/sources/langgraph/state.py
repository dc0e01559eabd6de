"""Finds the questions in a thread's state, however deep in subgraphs they are."""

from dataclasses import dataclass, field, replace
from typing import Any

from reviewqueue.lib import jsontext
from reviewqueue.questions.model import Kind, RawQuestion
from reviewqueue.sources.base import PendingInterrupt, Run, Snapshot, within_limits
from reviewqueue.sources.langgraph.replies import mapping, name, not_langgraph, objects

NO_IDS = (
    "This thread has several questions waiting, and its server is too old to give them ids, so "
    "an answer could reach the wrong one. Upgrade it to langgraph 1.0 or later."
)

CUT_SHORT = "its run was cancelled part-way"


@dataclass
class _Found:
    pending: list[PendingInterrupt] = field(default_factory=list)
    interrupt_ids: set[str] = field(default_factory=set)  # The answered ones too.
    errors: list[str] = field(default_factory=list)
    finished: list[tuple[str, str]] = field(default_factory=list)
    next_nodes: list[str] = field(default_factory=list)
    checkpoints: list[str] = field(default_factory=list)
    subgraphs: list[tuple[str, str]] = field(default_factory=list)
    values: Any = None
    run_broke_off: bool = False


def snapshot(key: str, runs: tuple[Run, ...], state: object) -> Snapshot:
    if not isinstance(state, dict) or "tasks" not in state or "next" not in state:
        raise not_langgraph()
    found = _Found(run_broke_off=bool(runs) and not runs[0].succeeded)
    _walk(state, found, (), (), ())
    pending = _with_cancellations(found)
    # A cancelled run also leaves nodes to run, but nobody is being asked anything.
    stopped_on_purpose = not runs or runs[0].succeeded
    if found.next_nodes and stopped_on_purpose and not (pending or found.errors):
        payload = {"next": found.next_nodes, "state": found.values}
        asked = RawQuestion(payload, node=found.next_nodes[0], kind=Kind.BREAKPOINT)
        pending = [_pending(asked, found.checkpoints, "", "")]
    if len(pending) > 1 and not all(each.interrupt_id for each in pending):
        pending = [replace(each, obstacle=NO_IDS) for each in pending]
    written_by = mapping(state.get("metadata")).get("source")
    return Snapshot(
        key=key,
        runs=runs,
        busy=False,
        checkpoint_id=_checkpoint_id(state),
        parent_checkpoint_id=name(mapping(state.get("parent_checkpoint")).get("checkpoint_id")),
        subgraphs=tuple(found.subgraphs),
        pending=tuple(pending),
        errors=tuple(found.errors),
        finished_steps=tuple(found.finished),
        ended_by_hand=written_by == "update" and not state["next"],
        copied=written_by == "fork",
    )


def is_where_it_paused(run: dict[str, Any], state: object) -> bool:
    """Whether a state, whenever it was read, can only be the one that this run left.

    A run that is given input, and resumes nothing, makes new checkpoints with no question on them.
    It goes no further once every task at one of them has ended, and one has asked.
    """
    given, fields = mapping(run.get("kwargs")), mapping(state)
    tasks = objects(fields.get("tasks") or [])
    return (
        run.get("status") == "success"
        and given.get("input") is not None
        and not given.get("command")
        and mapping(fields.get("metadata")).get("run_id") == run["run_id"]
        and any(task.get("interrupts") for task in tasks)
        and all(task.get("interrupts") or task.get("result") for task in tasks)
    )


def _with_cancellations(found: _Found) -> list[PendingInterrupt]:
    """A failing task cancels its siblings, which is no fault of theirs.

    Cancelled alone, a question's task may have kept an answer, and so cannot take another.
    """
    if found.errors:
        return [replace(p, error="") if p.error == CUT_SHORT else p for p in found.pending]
    found.errors.extend(f"{p.asked.node}: {p.error}" for p in found.pending if p.error)
    return found.pending


def _walk(
    state: dict[str, Any],
    found: _Found,
    checkpoints: tuple[str, ...],
    paths: tuple[object, ...],
    nodes: tuple[str, ...],
) -> None:
    checkpoints = (*checkpoints, _checkpoint_id(state))
    found.checkpoints.append(checkpoints[-1])
    if namespace := mapping(state.get("checkpoint")).get("checkpoint_ns"):
        found.subgraphs.append((str(namespace), checkpoints[-1]))
    step = mapping(state.get("metadata")).get("step")
    if nodes and isinstance(step, int) and step > 0:
        found.finished.append((jsontext.digest(paths), f"the earlier steps of {nodes[-1]}"))
    for task in objects(state.get("tasks") or []):
        node = name(task.get("name"))
        path = (*paths, task.get("path") or node)
        position = jsontext.digest(path)
        interrupts = objects(task.get("interrupts") or [])
        # Older servers go on listing the interrupt of a task that is done.
        if task.get("result") or (task.get("result") == {} and not interrupts):
            found.interrupt_ids.update(name(each.get("id")) for each in interrupts)
            found.finished.append((position, node))
            continue
        errors_before, pending_before = len(found.errors), len(found.pending)
        inner = mapping(task.get("state"))
        if inner.get("tasks"):
            steps_before = len(found.next_nodes)
            _walk(inner, found, checkpoints, path, (*nodes, node))
            if found.run_broke_off and len(found.next_nodes) > steps_before:
                interrupts = []  # The subgraph has moved past what its parent still lists.
        elif not interrupts:
            found.next_nodes.append(node)
            found.values = state.get("values")
        # A subgraph's own state is the truth: its parent's task repeats it, and lags behind.
        if len(found.errors) > errors_before:
            continue
        error = jsontext.storable(str(task.get("error") or ""), 2000)
        if error.startswith("CancelledError("):
            error = CUT_SHORT
        elif error:
            found.errors.append(f"{node}: {error}")
        for interrupt in interrupts:
            interrupt_id = name(interrupt.get("id"))
            listed_inside = len(found.pending) > pending_before and inner.get("tasks")
            if (interrupt_id in found.interrupt_ids) if interrupt_id else listed_inside:
                continue
            found.interrupt_ids.add(interrupt_id)
            asked = RawQuestion(interrupt.get("value"), interrupt.get("response_schema"), node)
            place = [*checkpoints, name(task.get("id"))]
            found.pending.append(
                replace(_pending(asked, place, interrupt_id, position), error=error)
            )


def _pending(
    asked: RawQuestion, place: list[str], interrupt_id: str, position: str
) -> PendingInterrupt:
    asked = within_limits(asked)  # First: a payload past the limits may be too deep to digest.
    fingerprint = jsontext.digest([place, interrupt_id, asked.payload, asked.response_schema])
    return PendingInterrupt(fingerprint, asked, interrupt_id, position)


def _checkpoint_id(state: dict[str, Any]) -> str:
    return name(mapping(state.get("checkpoint")).get("checkpoint_id"))
