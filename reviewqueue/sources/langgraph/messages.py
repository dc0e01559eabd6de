"""Finds the messages of the graph that asked a question, which may be a subgraph or a subagent.

`reply` is the thread's `state?subgraphs=true`, which the caller has already read.
"""

from collections.abc import Iterator, Sequence
from typing import Any

from reviewqueue.questions import effects
from reviewqueue.questions.effects import Finding, Task, ToolCall, Transcript
from reviewqueue.questions.model import Answer, Part, Question
from reviewqueue.sources.base import Rejected, TooLarge, Uncertain
from reviewqueue.sources.langgraph.calls import Caller, thread_path
from reviewqueue.sources.langgraph.replies import mapping, name, objects
from reviewqueue.sources.langgraph.tasks import writer

MOST_HIDDEN_LEVELS = 3
EARLIER_CHECKPOINTS = 50


def asking_transcript(reply: object, interrupt_id: str) -> Transcript:
    """The innermost graph that the reply shows to be asking. It makes no request."""
    return _transcript(_asking_state(mapping(reply), interrupt_id), interrupt_id)


def must_search(reply: object, interrupt_id: str, question: Question) -> bool:
    """Whether tool_calls would make a request."""
    asked = asking_transcript(reply, interrupt_id)
    return effects.may_be_hidden(question, asked) and not any(effects.match_calls(question, asked))


def tool_calls(
    caller: Caller, key: str, reply: object, interrupt_id: str, question: Question
) -> tuple[ToolCall | None, ...]:
    """The call of each part. An agent that a tool calls is not in `reply`, and takes a request."""
    state = _asking_state(mapping(reply), interrupt_id)
    asked = _transcript(state, interrupt_id)
    calls = effects.match_calls(question, asked)
    for _ in range(MOST_HIDDEN_LEVELS):
        if any(calls) or asked.asking is None or not effects.may_be_hidden(question, asked):
            break
        task = _unfinished(state)[asked.asking]
        inner = f"{name(task.get('name'))}:{name(task.get('id'))}"
        try:
            state = _state_in(caller, key, f"{asked.namespace}|{inner}".removeprefix("|"))
        except Uncertain:
            break  # Older servers fail on a subgraph that they could not find beforehand.
        asked = _transcript(state, interrupt_id)
        if asked.tasks and asked.asking is None:
            break  # It is at work on something else.
        calls = effects.match_calls(question, asked)
    return calls


def findings(
    caller: Caller,
    key: str,
    reply: object,
    parts: Sequence[Part],
    answers: Sequence[Answer],
    calls: Sequence[ToolCall | None],
) -> tuple[Finding, ...]:
    """What became of each part. A subgraph that the reply no longer shows takes a request."""
    root = mapping(reply)

    def newest(namespace: str) -> Transcript:
        shown = next((each for each in _states(root) if _namespace(each) == namespace), None)
        state = _state_in(caller, key, namespace) if shown is None else shown
        return _transcript(state, ended=not root.get("tasks"))

    def earlier(namespace: str) -> list[Transcript]:
        return list(map(_transcript, _history(caller, key, namespace, limit=EARLIER_CHECKPOINTS)))

    return effects.observe_all(parts, answers, calls, newest, earlier)


def findings_of_run(
    caller: Caller,
    key: str,
    run_id: str,
    parts: Sequence[Part],
    answers: Sequence[Answer],
    calls: Sequence[ToolCall | None],
) -> tuple[Finding, ...]:
    """By the checkpoints that this run saved, without their tasks, which later runs add to."""

    def saved(namespace: str, limit: int = EARLIER_CHECKPOINTS) -> list[Transcript]:
        rows = _history(caller, key, namespace, limit=limit, metadata={"run_id": run_id})
        return [
            Transcript.of(row.get("values"), namespace=namespace, ended=True)
            for row in rows
            # A write by hand can inherit the id of the run before it.
            if writer(row) == run_id and not is_by_hand(row)
        ]

    def newest(namespace: str) -> Transcript:
        return next(iter(saved(namespace, 1)), Transcript())

    return effects.observe_all(parts, answers, calls, newest, saved)


def is_by_hand(state: dict[str, Any]) -> bool:
    """Whether a write to the state, or a copy of a checkpoint, made this one."""
    return mapping(state.get("metadata")).get("source") in ("update", "fork")


def _history(caller: Caller, key: str, namespace: str, **query: object) -> list[dict[str, Any]]:
    where = {"checkpoint": {"checkpoint_ns": namespace}} if namespace else {}
    rows = _post(caller, f"{thread_path(key)}/history", where | query)
    return [row for row in objects(rows or []) if _namespace(row) == namespace]


def _state_in(caller: Caller, key: str, namespace: str) -> dict[str, Any]:
    query = {"checkpoint": {"checkpoint_ns": namespace}}
    state = mapping(_post(caller, f"{thread_path(key)}/state/checkpoint", query))
    # A server that ignored the namespace would give the root's messages.
    return state if _namespace(state) == namespace else {}


def _post(caller: Caller, path: str, body: dict[str, Any]) -> object:
    try:
        return caller.post(path, body)
    except (Rejected, TooLarge):
        return None  # Asking again would not help.


def _states(state: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Outermost first."""
    yield state
    for task in objects(state.get("tasks") or []):
        if inner := mapping(task.get("state")):
            yield from _states(inner)


def _asking_state(root: dict[str, Any], interrupt_id: str) -> dict[str, Any]:
    asking = [each for each in _states(root) if _asker(each, interrupt_id) is not None]
    if not root.get("tasks"):  # A factory's graph shows its messages, and no task.
        return root
    return asking[-1] if asking else {}


def _asker(state: dict[str, Any], interrupt_id: str) -> int | None:
    for position, task in enumerate(_unfinished(state)):
        ids = [name(each.get("id")) for each in objects(task.get("interrupts") or [])]
        if interrupt_id and interrupt_id in ids:
            return position
    return None


def _unfinished(state: dict[str, Any]) -> list[dict[str, Any]]:
    return [task for task in objects(state.get("tasks") or []) if not task.get("result")]


def _namespace(state: dict[str, Any]) -> str:
    return str(mapping(state.get("checkpoint")).get("checkpoint_ns") or "")


def _transcript(state: dict[str, Any], interrupt_id: str = "", ended: bool = False) -> Transcript:
    tasks = (Task(name(row.get("name")), str(row.get("error") or "")) for row in _unfinished(state))
    asking = _asker(state, interrupt_id)
    return Transcript.of(state.get("values"), tuple(tasks), asking, _namespace(state), ended)
