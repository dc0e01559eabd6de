"""Reads a server's listings and runs. Whatever has another shape is an error, never a default."""

import re
from datetime import UTC, datetime
from typing import Any

from reviewqueue.lib.jsontext import JsonObject
from reviewqueue.sources.base import Listed, Run, Uncertain

MARKER = "review_inbox_decisions"
ANSWERED = "review_inbox_answered"

# A checkpoint among a run's settings would fork the thread and replay an old answer.
_CHECKPOINT_KEYS = ("checkpoint_id", "checkpoint_map", "checkpoint_ns", "thread_ts")
_SERVER_KEYS = ("assistant_id", "graph_id", "run_id", "thread_id", "user_id")
_SERVER_PREFIXES = ("__", "langgraph_auth_", "langgraph_request_id", "langsmith-")
_INTERRUPT_ID = re.compile("[0-9a-f]{32}")
_RUN_OPTIONS = ("webhook", "interrupt_before", "interrupt_after", "durability", "stream_mode")


def not_langgraph() -> Uncertain:
    return Uncertain("This is not a LangGraph server: its reply is not what one would send.")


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


def shows_request(row: dict[str, Any]) -> bool:
    """Some servers keep only a run's config and context: no command, no metadata."""
    return "kwargs" in row


def run(row: dict[str, Any]) -> Run:
    if not shows_request(row):
        return _run_without_request(row)
    given = mapping(row.get("kwargs"))
    command = mapping(given.get("command"))
    only_resumed = not (given.get("input") or command.get("update") or command.get("goto"))
    return Run(
        id=required(row, "run_id"),
        status=required(row, "status"),
        created_at=name(row.get("created_at")),
        markers=_words(mapping(row.get("metadata")).get(MARKER)),
        answered=_interrupt_ids(command.get("resume")) if only_resumed else frozenset(),
    )


def _run_without_request(row: dict[str, Any]) -> Run:
    notes = mapping(mapping(row.get("config")).get("metadata"))
    status = required(row, "status")
    # Here a run that pauses has the status of a cancelled one, but only it has an output.
    paused = status == "interrupted" and bool(row.get("output"))
    return Run(
        id=required(row, "run_id"),
        status="success" if paused else status,
        created_at=name(row.get("created_at")),
        markers=_words(notes.get(MARKER)),
        answered=_words(notes.get(ANSWERED)),
    )


def _words(value: object) -> frozenset[str]:
    return frozenset(value.split() if isinstance(value, str) else ())


def _interrupt_ids(resume: object) -> frozenset[str]:
    # A dict with any other key is a bare answer, which may have gone to any question.
    keys = frozenset(mapping(resume))
    return keys if all(map(_INTERRUPT_ID.fullmatch, keys)) else frozenset()


def interrupt_ids_within(task: dict[str, Any]) -> frozenset[str]:
    """A task's own, and those of its subgraphs."""
    own = frozenset(name(each.get("id")) for each in objects(task.get("interrupts") or []))
    inner = objects(mapping(task.get("state")).get("tasks") or [])
    return own.union(*map(interrupt_ids_within, inner))


def inherited(row: dict[str, Any]) -> JsonObject:
    """What a resume must repeat, since the server carries nothing over from the last run."""
    given = mapping(row["kwargs"]) if shows_request(row) else row
    config = mapping(given.get("config"))
    kept = {key: config[key] for key in ("recursion_limit", "tags") if config.get(key)}
    options = {key: given[key] for key in _RUN_OPTIONS if given.get(key)}
    context = _unpinned(given.get("context"))
    configurable = _unpinned(config.get("configurable"))
    callers_own = {
        key: value
        for key, value in configurable.items()
        if key in context or not shows_request(row) or not _is_the_servers(key)
    }
    # With that flag, the server says that it made the configurable from the context.
    if callers_own and not configurable.get("__context_provided__"):
        kept["configurable"] = callers_own
    if context:
        options["context"] = context
    return options | {"assistant_id": required(row, "assistant_id"), "config": kept}


def _is_the_servers(key: str) -> bool:
    return key in _SERVER_KEYS or key.startswith(_SERVER_PREFIXES)


def _unpinned(values: object) -> dict[str, Any]:
    return {key: value for key, value in mapping(values).items() if key not in _CHECKPOINT_KEYS}
