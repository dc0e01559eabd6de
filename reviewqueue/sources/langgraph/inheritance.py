"""What a resume must repeat, since the server carries nothing over from the last run."""

from collections.abc import Sequence
from typing import Any

from reviewqueue.lib.jsontext import JsonObject
from reviewqueue.sources.langgraph import runs
from reviewqueue.sources.langgraph.replies import mapping, required
from reviewqueue.sources.langgraph.runs import Row

# A checkpoint among a run's settings would fork the thread and replay an old answer.
_CHECKPOINT_KEYS = ("checkpoint_id", "checkpoint_map", "checkpoint_ns", "thread_ts")
_COMMANDS_PROTOCOL = "__event_streaming_v2"  # It makes a run stream in a form we do not read.
_SERVER_KEYS = ("assistant_id", "graph_id", "run_id", "thread_id", "user_id")
_SERVER_PREFIXES = ("__", "langgraph_auth_", "langgraph_request_id", "langsmith-")
_SERVER_NOTES = ("assistant_id", "graph_id", "run_id", "thread_id", "cron_id", "run_attempt")
_CHECKPOINT_NOTES = ("source", "step", "parents", "writes", "counters_since_delta_snapshot")
_RUN_OPTIONS = ("webhook", "interrupt_before", "interrupt_after", "durability", "stream_mode")
# Those that POST /runs takes. A run started through /commands has others as well.
_STREAM_MODES = ("values", "updates", "tasks", "checkpoints", "events", "debug")


def from_runs(rows: Sequence[Row]) -> JsonObject:
    """Newest first, and without polls, which have none of the thread's settings."""
    given = runs.request(rows[0])
    config = mapping(given.get("config"))
    kept = {key: config[key] for key in ("recursion_limit", "tags") if config.get(key)}
    options = {key: given[key] for key in _RUN_OPTIONS if given.get(key)}
    context = _repeatable(given.get("context"))
    configurable = own_configurable(rows[0])
    # With that flag, the server says that it made the configurable from the context. It then adds
    # the request's headers, which only the configurable can carry.
    from_context = runs.configurable(rows[0]).get("__context_provided__")
    if configurable and not (from_context and configurable.keys() <= context.keys()):
        kept["configurable"] = configurable
    if context:
        options["context"] = context
    # Resumes by release 0.1 carry none of the rest.
    origin = next((row for row in rows if not runs.is_ours(row)), rows[0])
    config = mapping(runs.request(origin).get("config"))
    kept |= {key: config[key] for key in ("max_concurrency", "run_name") if config.get(key)}
    notes = _callers_notes(origin.get("metadata"))
    # LangGraph copies the configurable, secrets and all, into the config's metadata.
    repeated = {*notes, *runs.configurable(origin)} if runs.shows_request(origin) else set()
    if more := _callers_notes(config.get("metadata"), *repeated):
        kept["metadata"] = more
    assistant = required(rows[0], "assistant_id")
    return options | {"assistant_id": assistant, "config": kept, "metadata": notes}


def from_checkpoint(assistant: str, metadata: object) -> JsonObject:
    """For a thread with no runs, such as a copy. A checkpoint keeps its run's plain metadata."""
    notes = _callers_notes(metadata, *_CHECKPOINT_NOTES, *_CHECKPOINT_KEYS)
    return {"assistant_id": assistant, "metadata": {k: v for k, v in notes.items() if v != ""}}


def own_configurable(row: Row) -> dict[str, Any]:
    context = mapping(runs.request(row).get("context"))
    return {
        key: value
        for key, value in _repeatable(runs.configurable(row)).items()
        if key in context or not runs.shows_request(row) or not _is_the_servers(key)
    }


def followable(inherited: object) -> dict[str, Any]:
    """Without these, whoever joins the run's stream later sees nothing."""
    modes = inherited if isinstance(inherited, list) else [inherited or "values"]
    # Not "messages": asked for both forms, the server sends only the tuples.
    modes = [*(mode for mode in modes if mode in _STREAM_MODES), "custom", "messages-tuple"]
    return {"stream_mode": modes, "stream_resumable": True, "stream_subgraphs": True}


def _callers_notes(metadata: object, *left_out: str) -> dict[str, Any]:
    return {
        key: value
        for key, value in mapping(metadata).items()
        if key not in (*_SERVER_NOTES, *left_out)
        and not key.startswith(("__", "langgraph_", runs.NOTE_PREFIX))
    }


def _is_the_servers(key: str) -> bool:
    return key in _SERVER_KEYS or key.startswith(_SERVER_PREFIXES)


def _repeatable(values: object) -> dict[str, Any]:
    left_out = (*_CHECKPOINT_KEYS, _COMMANDS_PROTOCOL)
    return {key: value for key, value in mapping(values).items() if key not in left_out}
