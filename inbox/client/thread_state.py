"""Where a thread stands, read from its checkpoints.

get_state() is not enough. It does not see a subgraph that a tool calls, it does not say how many
answers a task has taken, and it goes on listing a question that a subgraph has left behind.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

TURN_KEY = "review_inbox_turn"

# LangGraph's names for what a checkpointer stores. Stored threads hold them, so they are stable.
_INTERRUPT, _RESUME, _ERROR = "__interrupt__", "__resume__", "__error__"
_NOT_OUTPUT = (_INTERRUPT, _RESUME, _ERROR, "__error_source_node__")
_TRIGGERS = ("branch:to:", "join:", "__pregel_tasks", "__start__")


@dataclass
class _Task:
    interrupts: list[Any] = field(default_factory=list)
    answers_taken: int = 0
    raised: bool = False
    finished: bool = False


class _Step:
    """One checkpoint of the graph or a subgraph, with what its tasks have done since."""

    def __init__(self, saved: Any) -> None:
        self.namespace: str = saved.config["configurable"].get("checkpoint_ns", "")
        self.id: str = saved.checkpoint["id"]
        self.parents: dict[str, str] = saved.metadata.get("parents") or {}
        self.channels: dict[str, Any] = saved.checkpoint["channel_values"]
        updated = saved.checkpoint.get("updated_channels") or self.channels
        self.triggers = [name for name in updated if name.startswith(_TRIGGERS)]
        self.tasks: dict[str, _Task] = {}
        for task_id, channel, value in saved.pending_writes or ():
            task = self.tasks.setdefault(task_id, _Task())
            if channel == _INTERRUPT:
                task.interrupts += value if isinstance(value, Sequence) else [value]
            elif channel == _RESUME:
                task.answers_taken = len(value) if isinstance(value, list) else 1
            task.raised |= channel == _ERROR
            task.finished |= channel not in _NOT_OUTPUT

    def interrupt_ids(self, *, only_finished: bool = False) -> set[str]:
        tasks = [task for task in self.tasks.values() if task.finished or not only_finished]
        return {interrupt.id for task in tasks for interrupt in task.interrupts}


@dataclass(frozen=True)
class Asking:
    """One asking of one interrupt."""

    interrupt_id: str
    checkpoint_id: str
    task_id: str
    # Before LangGraph 1.3, only this tells a node's second question from its first.
    answers_taken: int
    node: str
    value: Any = field(compare=False)
    response_schema: Any = field(compare=False)


@dataclass(frozen=True)
class ThreadState:
    """Two are equal if the thread has not moved."""

    checkpoint_ids: tuple[str, ...] = ()  # The graph's, then those of the subgraphs under way.
    progress: int = 0  # The answers taken and the tasks finished since those checkpoints.
    turn: str | None = None  # That of the newest input.
    unfinished: bool = False
    askings: tuple[Asking, ...] = ()
    # Work that waits for no answer. A breakpoint and a crash both leave it so.
    halted: tuple[str, ...] = ()
    # An error or a crash came between an answer and the next question, so `askings` may be stale.
    unsettled: bool = False
    subgraphs: tuple[str, ...] = ()  # Those under way, named as get_subgraphs() names them.
    states: dict[str, Any] = field(default_factory=dict, compare=False)

    def got_no_further_than(self, earlier: "ThreadState") -> bool:
        """Not by its questions: a subgraph with no checkpointer asks under a new id each time."""
        return (self.checkpoint_ids, self.progress) == (earlier.checkpoint_ids, earlier.progress)


def state_of(state: Any, checkpoints: Sequence[Any]) -> ThreadState:
    """From get_state(), and all the checkpoints of the thread."""
    newest_first = sorted(checkpoints, key=lambda saved: saved.checkpoint["id"], reverse=True)
    history = [_Step(saved) for saved in newest_first]
    root = next((step for step in history if not step.namespace), None)
    if root is None:
        return ThreadState()
    below = [step for step in history if step.namespace and step.parents.get("") == root.id]
    steps = _under_way(root, below)
    consumed = set().union(
        *(step.interrupt_ids(only_finished=step in steps) for step in (root, *below))
    )
    waiting = root.interrupt_ids() - consumed
    names = {task.id: task.name for task in state.tasks}
    halted = [
        name
        for task_id, name in names.items()
        for task in [root.tasks.get(task_id, _Task())]
        if not task.finished and not waiting & {each.id for each in task.interrupts}
    ]
    stopped = [step for step in steps[1:] if step.triggers and not waiting & step.interrupt_ids()]
    reported = {each.id for task in state.tasks for each in task.interrupts}
    tasks = [task for step in steps for task in step.tasks.values()]
    return ThreadState(
        checkpoint_ids=tuple(step.id for step in steps),
        progress=sum(task.answers_taken + task.finished for task in tasks),
        turn=_turn(newest_first),
        unfinished=bool(names),
        askings=tuple(_asking(each, steps, names) for each in sorted(waiting)),
        halted=tuple(dict.fromkeys([*halted, *_next_nodes(stopped)])),
        unsettled=any(task.raised and not task.finished for task in tasks)
        or any(step.interrupt_ids() - consumed - reported for step in steps),
        subgraphs=tuple(_path(step) for step in steps[1:]),
        states={"": state.values} | {step.namespace: _values(step) for step in stopped},
    )


def _under_way(root: _Step, below: Sequence[_Step]) -> list[_Step]:
    """The newest step of each namespace, outermost first, unless its caller has moved on."""
    newest = {step.namespace: step for step in reversed(below)}
    steps = [root]
    for step in sorted(newest.values(), key=lambda each: (len(each.parents), each.namespace)):
        callers = {each.id for each in steps}
        finished = (key for each in steps for key, task in each.tasks.items() if task.finished)
        if callers >= set(step.parents.values()) and not any(
            task_id in step.namespace for task_id in finished
        ):
            steps.append(step)
    return steps


def _asking(interrupt_id: str, steps: Sequence[_Step], names: dict[str, str]) -> Asking:
    """Every task that it passed through holds a copy. The innermost is written first."""
    holders = [
        (step.id, task_id, task, interrupt)
        for step in steps
        # An entrypoint comes before its @tasks, which share its checkpoint and have no name here.
        for task_id, task in sorted(step.tasks.items(), key=lambda t: (t[0] not in names, t[0]))
        for interrupt in task.interrupts
        if interrupt.id == interrupt_id
    ]
    checkpoint_id, task_id, _, interrupt = holders[-1]
    return Asking(
        interrupt_id,
        checkpoint_id,
        task_id,
        answers_taken=sum(task.answers_taken for _, _, task, _ in holders),
        node=next((names[key] for _, key, _, _ in holders if key in names), ""),
        value=interrupt.value,
        response_schema=getattr(interrupt, "response_schema", None),
    )


def _turn(newest_first: Sequence[Any]) -> str | None:
    for saved in newest_first:
        is_root = not saved.config["configurable"].get("checkpoint_ns")
        if is_root and (TURN_KEY in saved.metadata or saved.metadata.get("source") == "input"):
            turn: str | None = saved.metadata.get(TURN_KEY)
            return turn
    return None


def _path(step: _Step) -> str:
    return "|".join(part.partition(":")[0] for part in step.namespace.split("|"))


def _next_nodes(steps: Sequence[_Step]) -> Iterator[str]:
    for step in steps:
        nodes = [name.rpartition(":")[2] for name in step.triggers if ":" in name]
        yield from [f"{_path(step)}|{node}" for node in nodes] or [_path(step)]


def _values(step: _Step) -> dict[str, Any]:
    return {name: each for name, each in step.channels.items() if not name.startswith(_TRIGGERS)}
