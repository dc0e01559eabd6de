"""Which decisions or events someone wants, for a page or an export."""

from dataclasses import asdict, dataclass
from datetime import UTC, date, datetime, time
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet

from reviewqueue.access import Actor, visible_inboxes
from reviewqueue.models import AuditEvent, Chosen, Decision

DECIDED = "decision.made"


@dataclass(frozen=True)
class Selection:
    inbox: str = ""
    person: str = ""
    kind: str = ""  # A kind, or a family such as "user".
    since: date | None = None
    until: date | None = None
    choice: str = ""
    outcome: str = ""

    def given(self) -> dict[str, str]:
        return {name: str(value) for name, value in asdict(self).items() if value}

    def decisions(self, actor: Actor) -> QuerySet[Decision]:
        return self._chosen(self._narrowed(actor, Decision.objects.all(), "created_at"))

    def events(self, actor: Actor) -> QuerySet[AuditEvent]:
        """A reviewer gets only the decisions of their own inboxes."""
        events = self._narrowed(actor, AuditEvent.objects.all(), "at")
        if not actor.reads_everything:
            events = events.filter(kind=DECIDED)
        if "." in self.kind:
            events = events.filter(kind=self.kind)
        elif self.kind:
            events = events.filter(kind__startswith=f"{self.kind}.")
        if self.choice or self.outcome:
            made = Decision.objects.filter(content=OuterRef("content"))
            events = events.filter(Exists(self._chosen(made)))
        return events

    def _narrowed(self, actor: Actor, rows: QuerySet[Any], moment: str) -> QuerySet[Any]:
        inboxes = visible_inboxes(actor)
        if self.inbox:
            rows = rows.filter(inbox__in=list(inboxes.filter(slug=self.inbox)))
        elif not actor.reads_everything:
            rows = rows.filter(inbox__in=inboxes)
        if self.person:
            rows = rows.filter(actor__iexact=self.person)
        if self.since:
            rows = rows.filter(**{f"{moment}__gte": datetime.combine(self.since, time.min, UTC)})
        if self.until:
            rows = rows.filter(**{f"{moment}__lte": datetime.combine(self.until, time.max, UTC)})
        return rows

    def _chosen(self, decisions: QuerySet[Decision]) -> QuerySet[Decision]:
        if self.choice:
            # The list shows labels and the API takes ids, so people type either.
            named = Q(choice__iexact=self.choice) | Q(label__iexact=self.choice)
            chosen = Chosen.objects.filter(named, decision=OuterRef("pk"))
            decisions = decisions.filter(Exists(chosen))
        return decisions.filter(outcome=self.outcome) if self.outcome else decisions
