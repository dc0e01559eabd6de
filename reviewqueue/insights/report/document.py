"""Writes the report while it is read, in flat memory. Making one is itself an event."""

from collections.abc import Iterator
from datetime import UTC, date, datetime, time
from itertools import islice

from django.template.loader import render_to_string
from django.utils import timezone
from django.utils.html import escape

from reviewqueue import audit
from reviewqueue.audit.selection import Selection
from reviewqueue.core.access import Actor, visible_inboxes
from reviewqueue.core.transactions import write_transaction
from reviewqueue.display import visible
from reviewqueue.insights.period import Period
from reviewqueue.insights.report import decisions, incidents, rights
from reviewqueue.insights.report.scope import BATCH, Cells, Scope, Table, minute
from reviewqueue.lib.errors import Forbidden, Invalid, NotFound
from reviewqueue.models import AuditEvent
from reviewqueue.proof.entries import Checkpoint

SECTIONS = {
    "Who could approve what": rights.tables,
    "Decisions by people": decisions.by_people,
    "Automatic decisions": decisions.by_policies,
    "Missed deadlines": incidents.missed_deadlines,
    "Contradicted effects": incidents.contradictions,
    "Personal data": incidents.personal_data,
}


class Report:
    def __init__(
        self, actor: Actor, slug: str = "", since: date | None = None, until: date | None = None
    ) -> None:
        """Days are UTC's, and both ends count. A slug covers every inbox that has had it."""
        if not actor.reads_everything:
            raise Forbidden("Only auditors and admins can make a report.")
        if since and since > min(until or date.max, timezone.now().date()):
            later = "its last day" if until and since > until else "today, in UTC"
            raise Invalid(f"The period's first day, {since}, is after {later}.", "since")
        inboxes = visible_inboxes(actor).order_by("pk")
        if slug:
            inboxes = inboxes.filter(slug=slug)
            if not inboxes.exists():
                raise NotFound(f"There is no inbox {slug!r}.")
        self.actor, self.slug = actor, slug
        filters = Selection(inbox=slug, since=since, until=until).given()
        with write_transaction():
            self.event = audit.record("audit.exported", actor, format="report", filter=filters)
        self.began = AuditEvent.objects.earliest("at").at
        self.since = since
        start = datetime.combine(since or date.min, time.min, UTC)
        end = min(datetime.combine(until or date.max, time.max, UTC), self.event.at)
        by_id = {inbox.pk: inbox for inbox in inboxes}
        self.scope = Scope(by_id, Period(list(by_id), start, end), self.event.sequence)

    def chunks(self) -> Iterator[str]:
        scope = self.scope
        context = {
            "inboxes": [scope.name(each) for each in scope.inboxes] if self.slug else [],
            "start": self.since and minute(scope.period.start),
            "end": minute(scope.period.end),
            "began": minute(self.began),
            "made_at": minute(self.event.at),
            "made_by": self.actor.name,
            "checkpoint": Checkpoint(self.event.sequence, self.event.hash),
        }
        yield render_to_string("report/start.html", context)
        for heading, tables in SECTIONS.items():
            yield f"<h2>{heading}</h2>\n"
            for table in tables(scope):
                yield from _written(table)
        yield render_to_string("report/end.html", context)


def _written(table: Table) -> Iterator[str]:
    rows, count = iter(table.rows), 0
    batch = list(islice(rows, BATCH))
    first = batch[0] if batch else ()
    columns = [(name, _look(name, cell)) for name, cell in zip(table.columns, first, strict=False)]
    yield render_to_string("report/table.html", {"table": table, "columns": columns})
    while batch:
        count += len(batch)
        yield "".join(_row(columns, cells) for cells in batch)
        batch = list(islice(rows, BATCH))
    if count:
        yield "</tbody></table>\n" + (f'<p class="about">{count:,} rows.</p>\n' * (count > 10))


def _look(column: str, cell: str | int) -> str:
    if isinstance(cell, int) or column in ("Bound", "Event"):
        return "number"
    return "when" if column in ("When", "First", "Last") else "text"


def _row(columns: list[tuple[str, str]], cells: Cells) -> str:
    shown = (f"{each:,}" if isinstance(each, int) else escape(visible(each)) for each in cells)
    pairs = zip(columns, shown, strict=True)
    return (
        "<tr>" + "".join(f'<td class="{look}">{text}</td>' for (_, look), text in pairs) + "</tr>\n"
    )
