"""Threads to read directly: those that someone named, and those whose reading was put off."""

from collections.abc import Sequence
from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone

from reviewqueue.db import announce_work
from reviewqueue.models import Hint

LONGEST_WAIT = timedelta(hours=6)


def read_soon(inbox_id: int, thread_key: str) -> None:
    now = timezone.now()
    Hint.objects.bulk_create(
        [Hint(inbox_id=inbox_id, thread_key=thread_key, due_at=now)],
        update_conflicts=True,
        unique_fields=["inbox", "thread_key"],
        update_fields=["due_at"],
    )
    announce_work()


def put_off(inbox_id: int, thread_key: str, shortest: timedelta, failure: str = "") -> None:
    """The wait doubles for as long as the thread cannot be read."""
    now = timezone.now()
    hint, _ = Hint.objects.get_or_create(inbox_id=inbox_id, thread_key=thread_key)
    since = (
        hint.failing_since if hint.failing_since and bool(failure) == bool(hint.failure) else now
    )
    wait = min(max(shortest, now - since), LONGEST_WAIT)
    Hint.objects.filter(pk=hint.pk).update(due_at=now + wait, failure=failure, failing_since=since)


def any_put_off(inbox_id: int) -> bool:
    return _put_off(inbox_id).exists()


def was_read(inbox_id: int, thread_key: str) -> None:
    if _unreadable(inbox_id).filter(thread_key=thread_key).delete()[0]:
        # The others may have had the same cause.
        _unreadable(inbox_id).update(due_at=timezone.now())
    _put_off(inbox_id).filter(thread_key=thread_key).delete()


def put_off_among(inbox_id: int, thread_keys: Sequence[str]) -> set[str]:
    if not (thread_keys and any_put_off(inbox_id)):
        return set()
    waiting = _put_off(inbox_id).filter(thread_key__in=thread_keys, due_at__gt=timezone.now())
    return set(waiting.values_list("thread_key", flat=True))


def _put_off(inbox_id: int) -> QuerySet[Hint]:
    return Hint.objects.filter(inbox_id=inbox_id, failing_since__isnull=False)


def _unreadable(inbox_id: int) -> QuerySet[Hint]:
    return _put_off(inbox_id).exclude(failure="")
