"""Finds a thread's changes in the audit chain, which is their only record."""

from django.db.models import QuerySet

from reviewqueue import jsontext
from reviewqueue.models import AuditEvent

STOP, RESUME, REWIND, START, DELETE = REQUESTS = (
    "thread.stop_requested",
    "thread.resume_requested",
    "thread.rewind_requested",
    "thread.start_requested",
    "thread.delete_requested",
)
DONE, NOT_DONE, UNKNOWN = OUTCOMES = (
    "thread.change_done",
    "thread.change_not_done",
    "thread.change_unknown",
)


def events(kinds: tuple[str, ...], fact: str, value: str) -> QuerySet[AuditEvent]:
    """Newest first. The index on kind leaves few bodies to search."""
    pair = jsontext.dump({fact: value})[1:-1]
    return AuditEvent.objects.filter(kind__in=kinds, body__contains=pair).order_by("-sequence")
