"""Tells an answer that `response_schema` refused from one that the node raised on.

LangGraph keeps the second and not the first, but shows both as the task's error.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import takewhile

from reviewqueue.sources.langgraph import runs, tasks
from reviewqueue.sources.langgraph.replies import mapping, name
from reviewqueue.sources.langgraph.runs import Row

_HEADING = re.compile(r"\d+ validation errors? for (.+)")
_QUOTED = re.compile(r" \[type=\w+, input_value=(.*), input_type=\w+\]$", re.MULTILINE)
_PYDANTICS_NOTES = re.compile(r" \[type=.*\]$|\n +For further information visit .*", re.MULTILINE)


@dataclass
class Complaints:
    errors: set[str] = field(default_factory=set)  # The tasks' errors that hold nothing up.
    by_interrupt: dict[str, str] = field(default_factory=dict)
    sent_beside: set[str] = field(default_factory=set)  # Ids answered in the runs that failed.


def find(state: object, rows: Sequence[Row]) -> Complaints:
    found = Complaints()
    failed = list(takewhile(lambda row: not runs.run(row).succeeded, rows))
    for task in tasks.innermost(state):
        if not _HEADING.match(task.error):
            continue
        if rows and not failed:
            found.errors.add(task.error)  # It stays on its task after a better answer.
        for interrupt in task.interrupts:
            interrupt_id = name(interrupt.get("id"))
            answers = _answers_to(interrupt_id, failed)[:1]
            if answers and _is_refusal(task.error, interrupt.get("response_schema"), answers[0]):
                found.errors.add(task.error)
                found.by_interrupt[interrupt_id] = _plain(task.error)
                found.sent_beside.update(*(runs.run(row).answered for row in failed))
    return found


def _answers_to(interrupt_id: str, rows: Sequence[Row]) -> list[object]:
    return [
        runs.resume_value(row) if bare else runs.resume_value(row)[interrupt_id]
        for row in rows
        if (bare := runs.answers_without_id(row)) or interrupt_id in mapping(runs.resume_value(row))
    ]


def _is_refusal(error: str, schema: object, answer: object) -> bool:
    """It must be about the question's own type, and quote nothing but the latest answer."""
    heading = _HEADING.match(error)
    if not heading or not isinstance(schema, dict):
        return False
    checked, title = heading[1], name(schema.get("title"))
    # A type with no title goes by a name such as `int` or `list[Slot]`, never by a model's.
    if (title not in re.findall(r"\w+", checked)) if title else checked[0].isupper():
        return False
    printed = list(map(repr, _parts(answer)))
    return all(_is_among(quoted, printed) for quoted in _QUOTED.findall(error))


def _is_among(quoted: str, printed: Sequence[str]) -> bool:
    start, cut, end = quoted.partition("...")  # Pydantic leaves out the middle of a long value.
    return quoted in printed or (
        bool(cut) and any(each.startswith(start) and each.endswith(end) for each in printed)
    )


def _parts(value: object) -> Iterator[object]:
    yield value
    if isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _parts(each)


def _plain(error: str) -> str:
    problems = _PYDANTICS_NOTES.sub("", error).partition("\n")[2]
    return "; ".join(each.strip() for each in problems.replace("\n  ", ": ").splitlines())
