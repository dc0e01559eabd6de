"""Finds the questions in a thread's state, however deep in subgraphs they are."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from reviewqueue.lib import jsontext
from reviewqueue.questions.model import Kind, RawQuestion
from reviewqueue.sources.base import PendingInterrupt, Run, Snapshot, within_limits
from reviewqueue.sources.langgraph import tasks, warnings
from reviewqueue.sources.langgraph.complaints import Complaints
from reviewqueue.sources.langgraph.replies import (
    checkpoint_id,
    mapping,
    name,
    not_langgraph,
    parent_id,
)

NO_IDS = (
    "This thread has several questions waiting, and its server is too old to give them ids, so "
    "an answer could reach the wrong one. Upgrade it to langgraph 1.0 or later."
)

CUT_SHORT = "its run was cancelled part-way"


Interrupts = list[dict[str, Any]]


@dataclass
class _Found:
    run_broke_off: bool
    complaints: Complaints
    failed_after_finishing: Mapping[str, Interrupts]
    pending: list[PendingInterrupt] = field(default_factory=list)
    interrupt_ids: set[str] = field(default_factory=set)  # The answered ones too.
    errors: list[str] = field(default_factory=list)
    finished: list[tuple[str, str]] = field(default_factory=list)
    due: list[tasks.Task] = field(default_factory=list)  # Those that ask nothing.
    checkpoints: list[str] = field(default_factory=list)
    subgraphs: list[tuple[str, str]] = field(default_factory=list)


def checked(state: object) -> dict[str, Any]:
    if not isinstance(state, dict) or "tasks" not in state or "next" not in state:
        raise not_langgraph()
    return state


def snapshot(
    key: str,
    runs: tuple[Run, ...],
    state: dict[str, Any],
    complaints: Complaints | None = None,
    failed_after_finishing: Mapping[str, Interrupts] | None = None,
    *,
    takes_edits: bool = False,
) -> Snapshot:
    """`failed_after_finishing` has, by task id, what those tasks had asked."""
    broke_off = bool(runs) and not runs[0].succeeded
    found = _Found(broke_off, complaints or Complaints(), failed_after_finishing or {})
    _walk(state, found, (), (), ())
    pending = _with_cancellations(found)
    # A cancelled run also leaves nodes to run, but nobody is being asked anything.
    if found.due and not (broke_off or found.errors):
        passes = warnings.passes_breakpoint([task.node for task in found.due])
        pending = [replace(each, warnings=(*each.warnings, passes)) for each in pending]
        pending = pending or [_breakpoint(found, takes_edits)]
    open_calls = tasks.open_tool_calls(state.get("values")) if pending else ()
    pending = [replace(each, open_tool_calls=open_calls) for each in pending]
    if len(pending) > 1 and not all(each.interrupt_id for each in pending):
        pending = [replace(each, obstacle=NO_IDS) for each in pending]
    written_by = mapping(state.get("metadata")).get("source")
    return Snapshot(
        key=key,
        runs=runs,
        busy=False,
        checkpoint_id=checkpoint_id(state),
        parent_checkpoint_id=parent_id(state),
        subgraphs=tuple(found.subgraphs),
        pending=tuple(pending),
        errors=tuple(found.errors),
        finished_steps=tuple(found.finished),
        ended_by_hand=written_by == "update" and not state["next"],
        copied=written_by == "fork",
        shows_no_tasks=not state["tasks"],
    )


def _breakpoint(found: _Found, takes_edits: bool) -> PendingInterrupt:
    nodes, values = [task.node for task in found.due], found.due[-1].state.get("values")
    asked = RawQuestion({"next": [*nodes], "state": values}, node=nodes[0], kind=Kind.BREAKPOINT)
    pending = _pending(asked, found.checkpoints, "", "")
    if any(task.was_sent for task in found.due):
        return replace(pending, warnings=(*pending.warnings, warnings.SENDS))
    # An update goes to the outermost state, which a subgraph under way does not read again.
    is_inside = bool(found.subgraphs) or pending.asked.kind != Kind.BREAKPOINT
    # Messages have a reducer that goes by their ids, and are not a form's to rewrite.
    keys: dict[str, Any] = {key: {} for key in mapping(values) if key != "messages"}
    if not (takes_edits and keys) or is_inside:
        return pending
    # After the fingerprint, so that an item stored without this schema is still the same question.
    return replace(pending, asked=replace(asked, response_schema={"properties": keys}))


def is_where_it_paused(run: dict[str, Any], state: object) -> bool:
    """Whether a state, whenever it was read, can only be the one that this run left.

    A run that is given input, and resumes nothing, makes new checkpoints with no question on them.
    It goes no further once every task at one of them has ended, and one has asked.
    """
    given, due = mapping(run.get("kwargs")), [task.row for task in tasks.of(state)]
    return (
        run.get("status") == "success"
        and given.get("input") is not None
        and not given.get("command")
        and tasks.writer(state) == run["run_id"]
        and any(task.get("interrupts") for task in due)
        and all(task.get("interrupts") or task.get("result") for task in due)
    )


def _with_cancellations(found: _Found) -> list[PendingInterrupt]:
    """A failing task cancels its siblings, which is no fault of theirs.

    Cancelled alone, a question's task may have kept an answer, and so cannot take another.
    """
    if found.complaints.errors:
        found.pending = [_after_complaint(each, found.complaints) for each in found.pending]
    if found.errors:
        return [replace(p, error="") if p.error == CUT_SHORT else p for p in found.pending]
    found.errors.extend(f"{p.asked.node}: {p.error}" for p in found.pending if p.error)
    return found.pending


def _after_complaint(pending: PendingInterrupt, complaints: Complaints) -> PendingInterrupt:
    """Only a sibling that was sent an answer in the same run can have kept one."""
    if complaint := complaints.by_interrupt.get(pending.interrupt_id):
        return replace(pending, complaint=jsontext.storable(complaint, 2000))
    if pending.error not in ("", CUT_SHORT):
        return pending
    return replace(
        pending, error=CUT_SHORT if pending.interrupt_id in complaints.sent_beside else ""
    )


def _walk(
    state: dict[str, Any],
    found: _Found,
    checkpoints: tuple[str, ...],
    paths: tuple[object, ...],
    nodes: tuple[str, ...],
) -> None:
    checkpoints = (*checkpoints, checkpoint_id(state))
    found.checkpoints.append(checkpoints[-1])
    if namespace := mapping(state.get("checkpoint")).get("checkpoint_ns"):
        found.subgraphs.append((str(namespace), checkpoints[-1]))
    step = mapping(state.get("metadata")).get("step")
    if nodes and isinstance(step, int) and step > 0:
        found.finished.append((jsontext.digest(paths), f"the earlier steps of {nodes[-1]}"))
    for task in tasks.of(state):
        node, interrupts = task.node, task.interrupts
        path = (*paths, task.row.get("path") or node)
        position = jsontext.digest(path)
        errors_before, pending_before = len(found.errors), len(found.pending)
        inner = mapping(task.row.get("state"))
        if task.has_result:
            found.finished.append((position, node))
            if task.row.get("id") not in found.failed_after_finishing:
                found.interrupt_ids.update(name(each.get("id")) for each in interrupts)
                continue
            interrupts = found.failed_after_finishing[task.row["id"]]
        elif inner.get("tasks"):
            due_before = len(found.due)
            _walk(inner, found, checkpoints, path, (*nodes, node))
            if found.run_broke_off and len(found.due) > due_before:
                interrupts = []  # The subgraph has moved past what its parent still lists.
            # A subgraph's own state is the truth: its parent's task repeats it, and lags behind.
            if len(found.errors) > errors_before or task.error in found.complaints.errors:
                continue
        else:
            found.finished += _hidden_work(task, path)
            if not interrupts:
                found.due.append(task)
        error = "" if task.error in found.complaints.errors else jsontext.storable(task.error, 2000)
        if error and task.has_failed:
            found.errors.append(f"{node}: {error}")
        elif error:
            error = CUT_SHORT
        for interrupt in interrupts:
            interrupt_id = name(interrupt.get("id"))
            listed_inside = len(found.pending) > pending_before and inner.get("tasks")
            if (interrupt_id in found.interrupt_ids) if interrupt_id else listed_inside:
                continue
            found.interrupt_ids.add(interrupt_id)
            asked = RawQuestion(interrupt.get("value"), interrupt.get("response_schema"), node)
            place = [*checkpoints, name(task.row.get("id"))]
            pending = _pending(asked, place, interrupt_id, position)
            found.pending.append(replace(pending, error=error, took_answer=task.has_result))


def _hidden_work(task: tasks.Task, path: tuple[object, ...]) -> list[tuple[str, str]]:
    """What an unfinished task may have done that its state does not show."""
    ran_subgraph = bool(checkpoint_id(task.row.get("state")))
    # A task that was sent its work, such as a tool call, may have run a whole subagent.
    broke_off = task.was_sent and task.error and not task.interrupts
    tool_failed = task.node == "tools" and task.has_failed  # Also after its own question.
    several_tools = task.node == "tools" and task.has_several_calls
    if not (task.asks_from_within or ran_subgraph or broke_off or tool_failed or several_tools):
        return []
    # At the question's own position only once it has had an answer: that marks it as a repeat.
    place = path if task.has_failed else (*path, "inside")
    return [(jsontext.digest(place), f"whatever has run inside {task.node or 'this step'}")]


def _pending(
    asked: RawQuestion, place: list[str], interrupt_id: str, position: str
) -> PendingInterrupt:
    asked = within_limits(asked)  # First: a payload past the limits may be too deep to digest.
    altered = tuple(warnings.altered_values(asked.payload)) if asked.kind == Kind.INTERRUPT else ()
    fingerprint = jsontext.digest([place, interrupt_id, asked.payload, asked.response_schema])
    return PendingInterrupt(fingerprint, asked, interrupt_id, position, warnings=altered)
