"""The tasks in a thread's state, at every depth, and what each shows of itself."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from xxhash import xxh3_128_hexdigest

from reviewqueue.sources.langgraph.replies import mapping, name, objects

MOST_ANSWERS = 200  # That one task is looked for having taken.


@dataclass(frozen=True)
class Task:
    row: dict[str, Any]
    state: dict[str, Any]  # Of the graph or subgraph that it belongs to.

    @property
    def node(self) -> str:
        return name(self.row.get("name"))

    @property
    def graph_namespace(self) -> str:
        return str(mapping(self.state.get("checkpoint")).get("checkpoint_ns") or "")

    @property
    def namespace(self) -> str:
        """Where a subgraph that it runs keeps its checkpoints."""
        own = f"{self.node}:{name(self.row.get('id'))}"
        return f"{self.graph_namespace}|{own}" if self.graph_namespace else own

    @property
    def interrupts(self) -> list[dict[str, Any]]:
        return objects(self.row.get("interrupts") or [])

    @property
    def error(self) -> str:
        return str(self.row.get("error") or "")

    @property
    def has_failed(self) -> bool:
        """A cancellation is only a stop."""
        return bool(self.error) and not self.error.startswith("CancelledError(")

    @property
    def has_result(self) -> bool:
        # Older servers go on listing the interrupt of a task that is done.
        result = self.row.get("result")
        return bool(result) or (result == {} and not self.interrupts)

    @property
    def was_sent(self) -> bool:
        """By `Send`, whose argument it gets in place of the state."""
        path = self.row.get("path")
        return isinstance(path, list) and path[:1] == ["__pregel_push"]

    @property
    def has_several_calls(self) -> bool:
        """Whether it is given a state in which more than one tool call has no result."""
        return not self.was_sent and len(open_tool_calls(self.state.get("values"))) > 1

    @property
    def asks_from_within(self) -> bool:
        """Whether a question may come from a subgraph, and not from the node's own code."""
        return not all(map(self._raised, self.interrupts))

    def _raised(self, interrupt: dict[str, Any]) -> bool:
        if not interrupt.get("id"):
            return interrupt.get("ns") == self.namespace.split("|")
        # An id is the hash of the asking task's namespace and of how many answers it has had.
        places = (f"{self.namespace}|{n}" if n else self.namespace for n in range(MOST_ANSWERS))
        return interrupt["id"] in (xxh3_128_hexdigest(each.encode()) for each in places)


def of(state: object) -> list[Task]:
    return [Task(row, mapping(state)) for row in objects(mapping(state).get("tasks") or [])]


def innermost(state: object) -> Iterator[Task]:
    for task in of(state):
        if mapping(task.row.get("state")).get("tasks") and not task.has_result:
            yield from innermost(task.row["state"])
        else:
            yield task


def writers(state: object) -> set[str]:
    """The runs that made the present checkpoints of the graph and its subgraphs."""
    inner = (writers(task.row["state"]) for task in of(state) if task.row.get("state"))
    return {writer(state)}.union(*inner)


def writer(state: object) -> str:
    return name(mapping(mapping(state).get("metadata")).get("run_id"))


def open_tool_calls(values: object) -> tuple[str, ...]:
    """The names of the calls in `messages` that have no result."""
    listed = mapping(values).get("messages")
    messages = [mapping(each) for each in listed] if isinstance(listed, list) else []
    results = {name(each.get("tool_call_id")) for each in messages}
    return tuple(
        name(mapping(call).get("name"))
        for each in messages
        if isinstance(calls := each.get("tool_calls"), list)
        for call in calls
        if name(mapping(call).get("id")) not in results - {""}
    )
