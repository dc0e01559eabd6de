"""Which decisions or events someone wants, for a page or an export."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from typing import Any

from django.contrib.auth import get_user_model
from django.db import connection
from django.db.models import Exists, OuterRef, Q, QuerySet

from reviewqueue.core.access import Actor, visible_inboxes
from reviewqueue.models import AuditEvent, Chosen, Decision, DecisionPolicy

DECIDED, TIMED = "decision.made", "decision.timed"
EFFECT_RECORDED, CONTRADICTED = EFFECT_KINDS = ("effect.recorded", "effect.contradicted")


@dataclass(frozen=True)
class Selection:
    inbox: str = ""
    person: str = ""
    kind: str = ""  # A kind, or a family such as "user".
    since: date | None = None
    until: date | None = None
    choice: str = ""
    outcome: str = ""
    policy: str = ""  # A name that it has, or once had.
    q: str = ""
    items: Q | None = None  # The condition on a row's `item` that finds `q`.

    def given(self) -> dict[str, str]:
        return {name: str(each) for name, each in vars(self).items() if each and name != "items"}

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
            events = events.filter(
                kind__in=[each for each in _kinds() if each.startswith(f"{self.kind}.")]
            )
        if self.choice or self.outcome or self.policy:
            made = Decision.objects.filter(content=OuterRef("content"))
            events = events.filter(Exists(self._chosen(made)))
        return events

    def _narrowed(self, actor: Actor, rows: QuerySet[Any], moment: str) -> QuerySet[Any]:
        inboxes = visible_inboxes(actor)
        if self.inbox:
            rows = rows.filter(inbox__in=list(inboxes.filter(slug=self.inbox)))
        elif not actor.reads_everything:
            rows = rows.filter(inbox__in=list(inboxes.values_list("pk", flat=True)))
        if self.person:
            rows = rows.filter(actor=_as_recorded(self.person))
        if self.items:
            rows = rows.filter(self.items)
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
        if self.policy:
            applied = DecisionPolicy.objects.filter(policy_id__in=_policies_named(self.policy))
            decisions = decisions.filter(pk__in=applied.values("decision"))
        return decisions.filter(outcome=self.outcome) if self.outcome else decisions


def _as_recorded(name: str) -> str:
    """No index helps to compare without case, so a user's name is spelled their way first."""
    users = get_user_model().objects.filter(username__iexact=name)
    return str(users.values_list("username", flat=True).first() or name)


def _policies_named(name: str) -> set[int]:
    """From the record, since a policy may have been renamed or removed."""
    saved = AuditEvent.objects.filter(kind__in=("policy.added", "policy.changed")).only("body")
    facts = (event.facts() for event in saved)
    return {each["policy"] for each in facts if each["name"].casefold() == name.casefold()}


def _kinds() -> list[str]:
    """Every kind on the record, by one step along the index for each."""
    following = f"SELECT MIN(kind) FROM {AuditEvent._meta.db_table}"
    with connection.cursor() as cursor:
        cursor.execute(
            f"WITH RECURSIVE kinds (name) AS ({following} UNION ALL "
            f"SELECT ({following} WHERE kind > name) FROM kinds WHERE name IS NOT NULL) "
            "SELECT name FROM kinds WHERE name IS NOT NULL"
        )
        return [name for (name,) in cursor.fetchall()]
