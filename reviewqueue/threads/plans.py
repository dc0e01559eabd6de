"""Each change that can be made to a thread: when it applies, what it repeats, what it sends.

A plan is made twice, for the confirmation and for the send. Equal versions mean the same plan.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

from reviewqueue.audit import thread_events
from reviewqueue.core.masks import refuse_masks
from reviewqueue.lib import jsontext
from reviewqueue.lib.errors import Conflict, Invalid, NotFound
from reviewqueue.lib.jsontext import Json
from reviewqueue.sources.base import LastCheck, Rejected, Snapshot
from reviewqueue.sources.langgraph import fidelity
from reviewqueue.threads import history, messages, run_status
from reviewqueue.threads.client import ThreadClient
from reviewqueue.threads.conversation import Message, last_words


@dataclass(frozen=True)
class ThreadCommand:
    """What a person asks for."""

    kind: str  # One of thread_events.REQUESTS.
    key: str
    change: str = ""  # A UUID, new for each confirmation and good for one request.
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
    at_once: list[str] = field(default_factory=list)  # What runs again before anyone is asked.
    questions: list[str] = field(default_factory=list)
    graphs: list[str] = field(default_factory=list)
    follows: Message | None = None  # The agent's words that a message answers.
    facts: dict[str, object] = field(default_factory=dict)
    words: dict[str, object] = field(default_factory=dict)


def plan(client: ThreadClient, command: ThreadCommand) -> Plan:
    if command.new_thread:
        return _start_thread(client, command)
    client.thread(command.key)
    return _PLANNERS[command.kind](client, command)


def read_input(typed: str) -> Json:
    try:
        given = jsontext.parse(typed)
        jsontext.pretty(given).encode()
        fidelity.refuse_what_would_change({"input": given}, doubles=False)
    except jsontext.BadJson as error:
        raise Invalid(str(error), "input") from None
    except UnicodeEncodeError:
        raise Invalid("A \\u escape is an incomplete character. Remove it.", "input") from None
    except Rejected:
        raise Invalid(
            "A number is too long to be sent exactly. Put it in quotes.", "input"
        ) from None
    if given is None:
        # To a server that means "carry on", which would pass a breakpoint unreviewed.
        raise Invalid("The input cannot be null. For an empty one, enter {}.", "input")
    refuse_masks(given, "input")
    return given


def _stop(client: ThreadClient, command: ThreadCommand) -> Plan:
    run = run_status.foremost(client.source.runs(command.key))
    if run is None or not run.in_flight:
        raise Conflict("This thread is not running, so there is nothing to stop.")
    return Plan(
        version=run.id,  # Its checkpoint moves for as long as it runs.
        send=lambda check: client.source.stop(command.key, run.id, check),
        facts={"run": run.id},
    )


def _resume(client: ThreadClient, command: ThreadCommand) -> Plan:
    state = client.source.state(command.key)
    snapshot = _at_rest(client, command.key)
    phase = run_status.stage(run_status.foremost(list(snapshot.runs)), state)
    # With a question left, its item has the remedies, and a run could pass it unseen.
    stranded = phase == run_status.RunPhase.FAILED and state.next and not snapshot.pending
    if phase != run_status.RunPhase.STOPPED and not stranded:
        raise Conflict(
            "This thread's last run was not stopped and did not fail between questions, "
            "so there is nothing to resume."
        )
    return Plan(
        version=_version(snapshot, state.next),
        send=lambda check: client.source.resume(snapshot, {}, [command.change], check),
        nodes=list(state.next),
        facts=_standing(snapshot),
    )


def _rewind(client: ThreadClient, command: ThreadCommand) -> Plan:
    for limit in (history.SHOWN, history.MOST):
        checkpoints = client.source.history(command.key, limit)
        later = history.from_there_on(checkpoints, command.checkpoint_id)
        if later or len(checkpoints) < limit:
            break
    if not later or not later[0].questions or later[0] is checkpoints[0]:
        raise NotFound("This thread has no past question at that checkpoint.")
    snapshot = _at_rest(client, command.key)
    if not client.source.can_rewind():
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
        version=_version(snapshot, command.checkpoint_id, checkpoints[0].id),
        send=lambda check: client.source.rewind(
            snapshot, command.checkpoint_id, command.change, check
        ),
        nodes=list(dict.fromkeys(node for each in ran for node in each.nodes)),
        at_once=client.source.rerun_at_once(command.key, later[0]),
        questions=[history.gist(each) for each in client.masks.hide(later[0].questions)],
        facts=_standing(snapshot) | {"to_checkpoint": later[0].id, "was_answered": was_answered},
        words={"answered": answered},
    )


def _start(client: ThreadClient, command: ThreadCommand) -> Plan:
    snapshot = _at_rest(client, command.key)
    if not snapshot.inherited.get("assistant_id"):
        raise Conflict("This thread has never run, so it has no graph. Start a new thread.")
    return Plan(
        version=_version(snapshot),
        send=lambda check: client.source.start(
            snapshot, read_input(command.typed), command.change, check
        ),
        facts=_standing(snapshot),
        words={"input": command.typed},
    )


def _start_thread(client: ThreadClient, command: ThreadCommand) -> Plan:
    graphs = client.graphs()
    if not graphs:
        raise Conflict("Each graph of this deployment has its own inbox. Start the run there.")
    if command.graph and command.graph not in graphs:
        raise Invalid("This inbox does not cover that graph. Choose another.", "graph")
    if client.source.thread(command.key):
        raise Conflict("That thread exists already. Nothing was done.")
    graph = command.graph or graphs[0]
    return Plan(
        version="new",
        send=lambda check: client.source.start_thread(
            command.key, graph, read_input(command.typed), check
        ),
        graphs=graphs,
        facts={"graph": graph},
        words={"input": command.typed},
    )


def _message(client: ThreadClient, command: ThreadCommand) -> Plan:
    snapshot = _at_rest(client, command.key)
    state = client.state(command.key)  # Second, so that what is shown is no older than the version.
    messages.require_finished_turn(client, snapshot, state)
    return Plan(
        version=_version(snapshot),
        send=lambda check: client.source.start(
            snapshot, messages.as_input(command.typed), command.change, check
        ),
        follows=last_words(state.scopes),
        facts=_standing(snapshot),
        words={"text": command.typed},
    )


def _delete(client: ThreadClient, command: ThreadCommand) -> Plan:
    snapshot = _at_rest(client, command.key)
    return Plan(
        version=_version(snapshot),
        send=lambda check: client.source.delete(command.key, check),
        facts=_standing(snapshot),
    )


_PLANNERS = {
    thread_events.STOP: _stop,
    thread_events.RESUME: _resume,
    thread_events.REWIND: _rewind,
    thread_events.START: _start,
    thread_events.DELETE: _delete,
    thread_events.MESSAGE: _message,
}


def _at_rest(client: ThreadClient, key: str) -> Snapshot:
    snapshot = client.source.read(key)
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
