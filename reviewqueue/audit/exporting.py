"""Streams the record as JSON Lines or CSV. An export is itself an event."""

from collections.abc import Iterator
from dataclasses import replace

from django.db.models import QuerySet

from reviewqueue import audit
from reviewqueue.audit import batches, csv_export
from reviewqueue.audit.selection import DECIDED, Selection
from reviewqueue.core import masks
from reviewqueue.core.access import Actor
from reviewqueue.core.transactions import write_transaction
from reviewqueue.lib import jsontext
from reviewqueue.models import AuditEvent, Content, Inbox
from reviewqueue.proof import lines
from reviewqueue.proof.entries import Entry, Words

CHUNK = 256 * 1024
TYPED = ("person", "choice", "policy", "q")  # Free text, which has no place among permanent facts.


class Export:
    def __init__(self, actor: Actor, selection: Selection, format: str) -> None:
        self.format = format
        self.selection = selection if actor.reads_everything else replace(selection, kind=DECIDED)
        self.filters = self.selection.given()
        self.wanted = self.selection.events(actor)
        self.count = 0
        self.reached = 0
        noted = {name: name in TYPED or value for name, value in self.filters.items()}
        with write_transaction():
            event = audit.record("audit.exported", actor, format=format, filter=noted)
        self.head = event.sequence

    def chunks(self) -> Iterator[str]:
        """At least one for each window, even if empty, so that a slow filter can be stopped."""
        pending: list[str] = []
        size = 0
        for piece in self._spreadsheet() if self.format == "csv" else self._lines():
            pending.append(piece)
            size += len(piece)
            if size >= CHUNK or not piece:
                yield "".join(pending)
                pending, size = [], 0
        yield "".join(pending)

    def _lines(self) -> Iterator[str]:
        held = None  # One behind, since the last line says that it is the last.
        for events in self._windows():
            for entry in self._entries(events):
                if held:
                    yield lines.line(held, self.filters, None)
                held = entry
            yield ""
        if held:
            yield lines.line(held, self.filters, {"lines": self.count, "head": self.head})

    def _spreadsheet(self) -> Iterator[str]:
        yield csv_export.line(csv_export.COLUMNS)
        for events in self._windows():
            yield from csv_export.lines(events, self._entries(events))
            yield ""

    def _windows(self) -> Iterator[QuerySet[AuditEvent]]:
        for window in batches.windows():
            self.reached = window.last
            if self.filters:
                # By their numbers, so that the filter is run once and not by each later query.
                found = list((window.events & self.wanted).values_list("pk", flat=True))
                yield window.events.filter(pk__in=found)
            else:
                yield window.events

    def _entries(self, events: QuerySet[AuditEvent]) -> Iterator[Entry]:
        masked: dict[object, Inbox] = {each.pk: each for each in Inbox.objects.exclude(masking="")}
        for entry in batches.entries(events):
            self.count += 1
            inbox = masked.get(entry.copies["inbox"])
            yield _masked(entry, inbox) if inbox else entry


def _masked(entry: Entry, inbox: Inbox) -> Entry:
    """Contents in which there is nothing to mask keep their salt, and so can still be checked."""
    if not (entry.words and entry.words.text):
        return entry
    content = Content(text=entry.words.text)
    hidden = masks.hide_content(AuditEvent(inbox=inbox, content=content))
    if hidden == content.read():
        return entry
    return replace(entry, words=Words(jsontext.dump(hidden), masked=True))
