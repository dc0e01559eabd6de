"""Reads a server's replies. Whatever has another shape is an error, never a default."""

from datetime import UTC, datetime
from typing import Any

from reviewqueue.sources.base import Listed, Uncertain


def not_langgraph() -> Uncertain:
    return Uncertain("This is not a LangGraph server: its reply has an unexpected form.")


def objects(reply: object) -> list[dict[str, Any]]:
    if not isinstance(reply, list) or not all(isinstance(row, dict) for row in reply):
        raise not_langgraph()
    return reply


def mapping(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def name(value: object) -> str:
    """An id or a name, short and plain enough to store."""
    return value if isinstance(value, str) and len(value) <= 200 and value.isprintable() else ""


def required(row: object, key: str) -> str:
    if value := name(mapping(row).get(key)):
        return value
    raise not_langgraph()


def listed(row: object) -> Listed:
    metadata = mapping(mapping(row).get("metadata"))
    return Listed(
        key=required(row, "thread_id"),
        status=required(row, "status"),
        updated_at=name(mapping(row).get("updated_at")),
        graph=name(metadata.get("graph_id")),
        assistant=name(metadata.get("assistant_id")),
        metadata=metadata,
    )


def moment(value: object) -> datetime:
    try:
        parsed = datetime.fromisoformat(name(value))
    except ValueError:
        raise not_langgraph() from None
    return parsed if parsed.tzinfo else parsed.replace(tzinfo=UTC)


def later(first: object, second: object) -> bool:
    """False where either is not a time."""
    try:
        return moment(first) > moment(second)
    except Uncertain:
        return False


def checkpoint_id(state: object) -> str:
    return name(mapping(mapping(state).get("checkpoint")).get("checkpoint_id"))


def parent_id(state: object) -> str:
    return name(mapping(mapping(state).get("parent_checkpoint")).get("checkpoint_id"))


def interrupt_ids_within(task: dict[str, Any]) -> frozenset[str]:
    """A task's own, and those of its subgraphs."""
    own = frozenset(name(each.get("id")) for each in objects(task.get("interrupts") or []))
    inner = objects(mapping(task.get("state")).get("tasks") or [])
    return own.union(*map(interrupt_ids_within, inner))
