"""Reads any number of events in short queries, with no transaction, lock or cursor held."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime

from django.db.models import Case, OuterRef, QuerySet, Subquery, TextField, When
from django.db.models.functions import Cast, Length
from django.db.models.lookups import LessThan

from reviewqueue.models import AuditEvent, AuditHead, Content
from reviewqueue.proof.entries import Entry, Words

WINDOW = 500
SMALL_TEXT = 16_384  # A longer one can be tens of megabytes, and is fetched when its turn comes.


@dataclass(frozen=True)
class Window:
    events: QuerySet[AuditEvent]
    last: int


def head() -> int:
    return AuditHead.objects.values_list("sequence", flat=True).first() or 0


def windows() -> Iterator[Window]:
    """Also those recorded meanwhile, which account for whatever was erased meanwhile."""
    last = -1
    numbers = AuditEvent.objects.order_by("pk").values_list("pk", flat=True)
    while found := list(numbers.filter(pk__gt=last)[:WINDOW]):
        last = found[-1]
        yield Window(AuditEvent.objects.filter(pk__range=(found[0], last)).order_by("pk"), last)


def entries(events: QuerySet[AuditEvent]) -> Iterator[Entry]:
    before = AuditEvent.objects.filter(pk=OuterRef("pk") - 1)
    rows = events.annotate(
        previous=Subquery(before.values("hash")),
        # Whole or not at all, since SQLite would cut a part of it off at a NUL.
        small=Case(When(LessThan(Length("content__text"), SMALL_TEXT), then="content__text")),
        moment=Cast("at", TextField()),  # As text, since it may have been made into anything.
    ).values_list(
        *("pk", "body", "previous", "hash", "content", "small", "content__salt", "moment"),
        *("kind", "actor", "inbox", "item", "content__digest"),
    )
    for sequence, body, previous, own, content, text, salt, moment, *columns in rows:
        if text is None and salt is not None:
            text, salt = Content.objects.values_list("text", "salt").get(pk=content)
        copies = {"sequence": sequence, "at": _as_in_body(moment)}
        copies.update(zip(("kind", "actor", "inbox", "item", "content"), columns, strict=True))
        words = None if text is None else Words(text.real(), salt)
        yield Entry(sequence, body, previous or "", own, words, copies)


def _as_in_body(moment: str) -> str:
    with suppress(ValueError):
        at = datetime.fromisoformat(moment)
        return (at.astimezone(UTC) if at.tzinfo else at.replace(tzinfo=UTC)).isoformat()
    return moment
