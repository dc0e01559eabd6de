"""What a thread's runs did. A row is one run as the server lists it."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta
from typing import Any

from reviewqueue.sources.base import Run, SourceError
from reviewqueue.sources.langgraph.replies import mapping, moment, name, required

Row = dict[str, Any]

# What we note in the metadata of our own runs.
NOTE_PREFIX = "review_inbox_"
MARKER = "review_inbox_decisions"
ANSWERED = "review_inbox_answered"  # Where the run's command does not show the ids.
BESIDE_OLD_ANSWER = "review_inbox_beside_old_answer"
FROM_THREAD = "review_inbox_read_from_thread"  # The state did not show the question.

CALLER = "langgraph_auth_user_id"  # With server-side auth: who started the run.

_INTERRUPT_ID = re.compile("[0-9a-f]{32}")


def shows_request(row: Row) -> bool:
    """Some servers keep only a run's config and context: no command, no metadata."""
    return "kwargs" in row


def request(row: Row) -> dict[str, Any]:
    return mapping(row["kwargs"]) if shows_request(row) else row


def configurable(row: Row) -> dict[str, Any]:
    return mapping(mapping(request(row).get("config")).get("configurable"))


def notes(row: Row) -> dict[str, Any]:
    return mapping((row if shows_request(row) else mapping(row.get("config"))).get("metadata"))


def is_ours(row: Row) -> bool:
    # A thread that we start takes that run's marker, and passes it to everyone's later runs.
    return bool(_words(notes(row).get(MARKER)) - {row.get("thread_id")})


def run(row: Row) -> Run:
    status = required(row, "status")
    answered = _words(notes(row).get(ANSWERED))
    if shows_request(row):
        given, command = request(row), mapping(request(row).get("command"))
        if not (given.get("input") or command.get("update") or command.get("goto")):
            answered |= _interrupt_ids(command.get("resume"))
    elif status == "interrupted" and row.get("output"):
        status = "success"  # Here a run that pauses looks cancelled, but only it has an output.
    return Run(
        id=required(row, "run_id"),
        status=status,
        created_at=name(row.get("created_at")),
        markers=_words(notes(row).get(MARKER)),
        answered=answered,
        identity=name(configurable(row).get(CALLER)),
        beside_old_answer=bool(notes(row).get(BESIDE_OLD_ANSWER)),
    )


def with_polls_marked(rows: Sequence[Row]) -> tuple[Run, ...]:
    """Going by their requests alone. One that turns out to have made a checkpoint is no poll."""
    found, old_answer = [], False
    for row in reversed(rows):
        each = run(row)
        # Any run gives an answer that LangGraph still holds to the question that is waiting.
        is_poll = _gives_nothing(row) and (each.succeeded or each.in_flight) and not old_answer
        found.append(replace(each, changed_nothing=is_poll))
        old_answer = answers_without_id(row) or (old_answer and not has_input(row))
    return tuple(reversed(found))


def has_input(row: Row) -> bool:
    return request(row).get("input") is not None


def answers_without_id(row: Row) -> bool:
    resume = resume_value(row)
    return resume not in (None, {}) and not _interrupt_ids(resume)


def resume_value(row: Row) -> Any:
    return mapping(request(row).get("command")).get("resume")


def is_waiting_to_start(row: Row) -> bool:
    return row.get("status") == "pending" and _is_dated_ahead(row)


def never_started(row: Row) -> bool:
    """It was cancelled before its time, and would pass for the newest run until then."""
    return row.get("status") == "interrupted" and _is_dated_ahead(row)


def _is_dated_ahead(row: Row) -> bool:
    """A run with `after_seconds` has its start as its `created_at`."""
    try:
        ahead = moment(row.get("created_at")) - moment(row.get("updated_at"))
    except SourceError:
        return False
    return ahead > timedelta(seconds=0.5)


def _gives_nothing(row: Row) -> bool:
    given = request(row)
    pinned = configurable(row).get("checkpoint_id")
    gives = has_input(row) or any(v is not None for v in mapping(given.get("command")).values())
    return (
        "input" in given
        and shows_request(row)
        and not (gives or pinned or is_ours(row) or is_waiting_to_start(row))
    )


def _words(value: object) -> frozenset[str]:
    return frozenset(value.split() if isinstance(value, str) else ())


def _interrupt_ids(resume: object) -> frozenset[str]:
    # A dict with any other key is a bare answer, which may have gone to any question.
    keys = frozenset(mapping(resume))
    return keys if all(map(_INTERRUPT_ID.fullmatch, keys)) else frozenset()
