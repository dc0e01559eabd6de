"""Finds a thread's changes in the audit chain, which is their only record."""

from collections.abc import Collection

from django.db.models import QuerySet, Value

from reviewqueue.db.expressions import unindexed
from reviewqueue.lib import jsontext
from reviewqueue.models import AuditEvent

STOP, RESUME, REWIND, START, DELETE, MESSAGE = REQUESTS = (
    "thread.stop_requested",
    "thread.resume_requested",
    "thread.rewind_requested",
    "thread.start_requested",
    "thread.delete_requested",
    "thread.message_requested",
)
DONE, NOT_DONE, UNKNOWN = OUTCOMES = (
    "thread.change_done",
    "thread.change_not_done",
    "thread.change_unknown",
)


def events(kinds: tuple[str, ...], fact: str, value: str) -> QuerySet[AuditEvent]:
    """Newest first."""
    pair = jsontext.dump({fact: value})[1:-1]
    # The index on kind leaves few bodies to search.
    found = AuditEvent.objects.filter(kind__in=kinds, body__contains=Value(pair))
    return found.order_by("-sequence")


def within(found: QuerySet[AuditEvent], inbox_ids: Collection[int]) -> QuerySet[AuditEvent]:
    """Not by the inbox's index, which leads to all its events and not only the few of a kind."""
    return found.alias(whose=unindexed("inbox_id")).filter(whose__in=inbox_ids)


def was_rewound(thread_key: str) -> bool:
    """Sync asks this for every new item. Rewinds are few, where every AG-UI run is a start."""
    return events((REWIND,), "thread", thread_key).exists()
