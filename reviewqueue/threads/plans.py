"""Each change that can be made to a thread: when it applies, what it repeats, what it sends.

A plan is made twice, for the confirmation and for the send. Equal versions mean the same plan.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

from reviewqueue.audit import thread_events as record
from reviewqueue.core.masks import refuse_masks
from reviewqueue.lib import jsontext
from reviewqueue.lib.errors import Conflict, Invalid, NotFound
from reviewqueue.lib.jsontext import Json
from reviewqueue.sources.base import LastCheck, Rejected, Snapshot
from reviewqueue.sources.langgraph import fidelity
from reviewqueue.threads import history
from reviewqueue.threads import run_status as following
from reviewqueue.threads.client import Visit


@dataclass(frozen=True)
class Wish:
    """What a person asks for."""

    kind: str  # One of record.REQUESTS.
    key: str
    change: str = ""  # Drawn for each confirmation, and good for one request.
    version: str = ""
    checkpoint_id: str = ""
    typed: str = ""
    new_thread: bool = False
    graph: str = ""


@dataclass(frozen=True)
class Plan:
    version: str
    send: Callable[[LastCheck], str | None]  # Gives the id of any run that it starts.
    nodes: list[str] = field(default_factory=list)
    questions: list[str] = field(default_factory=list)
    graphs: list[str] = field(default_factory=list)
    facts: dict[str, object] = field(default_factory=dict)
    words: dict[str, object] = field(default_factory=dict)


def plan(visit: Visit, wish: Wish) -> Plan:
    if wish.new_thread:
        return _start_thread(visit, wish)
    visit.thread(wish.key)
    return _PLANNERS[wish.kind](visit, wish)


def read_input(typed: str) -> Json:
    try:
        given = jsontext.parse(typed)
        jsontext.pretty(given).encode()
        fidelity.refuse_what_would_change({"input": given}, doubles=False)
    except jsontext.BadJson as error:
        raise Invalid(str(error), "input") from None
    except UnicodeEncodeError:
        raise Invalid("A \\u escape here is half of a character. Remove it.", "input") from None
    except Rejected:
        raise Invalid("A number here is too long to arrive whole. Quote it.", "input") from None
    if given is None:
        # To a server that means "carry on", which would pass a breakpoint unreviewed.
        raise Invalid("The input cannot be null. For an empty one, enter {}.", "input")
    refuse_masks(given, "input")
    return given


def _stop(visit: Visit, wish: Wish) -> Plan:
    run = following.foremost(visit.source.runs(wish.key))
    if run is None or not run.in_flight:
        raise Conflict("This thread is not running, so there is nothing to stop.")
    return Plan(
        version=run.id,  # Its checkpoint moves for as long as it runs.
        send=lambda check: visit.source.stop(wish.key, run.id, check),
        facts={"run": run.id},
    )


def _resume(visit: Visit, wish: Wish) -> Plan:
    state = visit.source.state(wish.key)
    snapshot = _at_rest(visit, wish.key)
    if following.stage(following.foremost(list(snapshot.runs)), state) != following.Stage.STOPPED:
        raise Conflict("This thread's last run was not stopped, so there is nothing to resume.")
    return Plan(
        version=_version(snapshot, state.next),
        send=lambda check: visit.source.resume(snapshot, {}, [wish.change], check),
        nodes=list(state.next),
        facts=_standing(snapshot),
    )


def _rewind(visit: Visit, wish: Wish) -> Plan:
    for limit in (history.SHOWN, history.MOST):
        checkpoints = visit.source.history(wish.key, limit)
        later = history.from_there_on(checkpoints, wish.checkpoint_id)
        if later or len(checkpoints) < limit:
            break
    if not later or not later[0].questions or later[0] is checkpoints[0]:
        raise NotFound("This thread has no past question at that checkpoint.")
    snapshot = _at_rest(visit, wish.key)
    if not visit.source.can_rewind():
        raise Conflict(
            "This deployment would replay the old answer and not ask again. Rewinding needs "
            "langgraph 1.3 or later."
        )
    # A step that was completed has a child made by the graph itself.
    completed = {each.parent_id for each in later if each.source == "loop"}
    answered = [
        jsontext.digest(question)
        for checkpoint in later
        for task in checkpoint.tasks
        for question in task.questions
        if task.done or checkpoint.id in completed
    ]
    ran = [each for each in later if each.id in completed or each is later[0]]
    was_answered = later[0].id in completed or any(task.done for task in later[0].tasks)
    return Plan(
        version=_version(snapshot, wish.checkpoint_id, checkpoints[0].id),
        send=lambda check: visit.source.rewind(snapshot, wish.checkpoint_id, wish.change, check),
        nodes=list(dict.fromkeys(node for each in ran for node in each.nodes)),
        questions=[history.gist(each) for each in visit.masks.hide(later[0].questions)],
        facts=_standing(snapshot) | {"to_checkpoint": later[0].id, "was_answered": was_answered},
        words={"answered": answered},
    )


def _start(visit: Visit, wish: Wish) -> Plan:
    snapshot = _at_rest(visit, wish.key)
    if not snapshot.inherited.get("assistant_id"):
        raise Conflict("This thread has never run, so it has no graph. Start a new thread.")
    return Plan(
        version=_version(snapshot),
        send=lambda check: visit.source.start(snapshot, read_input(wish.typed), wish.change, check),
        facts=_standing(snapshot),
        words={"input": wish.typed},
    )


def _start_thread(visit: Visit, wish: Wish) -> Plan:
    graphs = visit.graphs()
    if not graphs:
        raise Conflict("Each graph of this deployment has its own inbox. Start the run there.")
    if wish.graph and wish.graph not in graphs:
        raise Invalid("This inbox does not cover that graph. Choose another.", "graph")
    if visit.source.thread(wish.key):
        raise Conflict("That thread exists already. Nothing was done.")
    graph = wish.graph or graphs[0]
    return Plan(
        version="new",
        send=lambda check: visit.source.start_thread(
            wish.key, graph, read_input(wish.typed), check
        ),
        graphs=graphs,
        facts={"graph": graph},
        words={"input": wish.typed},
    )


def _delete(visit: Visit, wish: Wish) -> Plan:
    snapshot = _at_rest(visit, wish.key)
    return Plan(
        version=_version(snapshot),
        send=lambda check: visit.source.delete(wish.key, check),
        facts=_standing(snapshot),
    )


_PLANNERS = {
    record.STOP: _stop,
    record.RESUME: _resume,
    record.REWIND: _rewind,
    record.START: _start,
    record.DELETE: _delete,
}


def _at_rest(visit: Visit, key: str) -> Snapshot:
    snapshot = visit.source.read(key)
    if snapshot is None:
        raise NotFound("This thread no longer exists on the deployment.")
    if snapshot.busy:
        raise Conflict("This thread is running. Wait for it, or stop it first.")
    return snapshot


def _standing(snapshot: Snapshot) -> dict[str, object]:
    return {"after_run": snapshot.newest_run_id, "at_checkpoint": snapshot.checkpoint_id}


def _version(snapshot: Snapshot, *more: object) -> str:
    # The questions too, since a write inside a subgraph leaves the root checkpoint as it is.
    questions = [pending.fingerprint for pending in snapshot.pending]
    return jsontext.digest([_standing(snapshot), questions, more])
