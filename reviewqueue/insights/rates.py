"""How often each verdict was given. Each part of an item counts by itself."""

from dataclasses import dataclass
from typing import Any

from django.db.models import Count, F, Q, QuerySet

from reviewqueue.db.expressions import unindexed
from reviewqueue.insights.period import Period
from reviewqueue.lib.bounds import upper_bound
from reviewqueue.models import Decision
from reviewqueue.models.decisions import BY_POLICY, ERASED_ACTION

NO_ACTION = "(no action)"


@dataclass(frozen=True)
class Rates:
    name: str
    total: int
    accepted: int
    edited: int
    refused: int
    other: int
    # The parts of one decision are no separate trials, so the bound counts whole decisions.
    decisions: int
    disagreements: int  # Decisions with one of these parts that was not accepted.
    inbox_id: int | None = None

    @property
    def bound(self) -> float | None:
        """On the true rate of disagreement. A mixture of actions has none."""
        if self.name in (ERASED_ACTION, NO_ACTION):
            return None
        return upper_bound(self.disagreements, self.decisions)


def by_action(period: Period, most: int | None = None) -> list[Rates]:
    """People's final answers, compared with what was asked. By inbox, commonest first."""
    named = period.within(Decision.objects.concluding()).annotate(name=F("parts__action"))
    rows = _counts(named, "item_verdict", "inbox_id")[:most]
    return [_of_action(**row) for row in rows]


def by_actor(period: Period) -> tuple[list[Rates], list[Rates]]:
    """What people, and policies, themselves did. One pass over the decisions gives both."""
    decisions = period.within(Decision.objects.counted())
    found: tuple[list[Rates], list[Rates]] = ([], [])
    named = decisions.annotate(name=unindexed("actor"), policy=BY_POLICY)
    for row in _counts(named, "verdict", "policy"):
        found[row.pop("policy")].append(Rates(**row))
    return found


def automatic(period: Period) -> list[tuple[str, Rates]]:
    """Each policy's decisions, by action."""
    decisions = period.within(Decision.objects.counted().filter(BY_POLICY))
    named = decisions.annotate(name=F("parts__action"), by=unindexed("actor"))
    rows = _counts(named, "item_verdict", "inbox_id", "by").order_by("by", "-total", "name")
    return [(row.pop("by"), _of_action(**row)) for row in rows]


def _of_action(name: str, **counts: int) -> Rates:
    return Rates(name or NO_ACTION, **counts)


def _counts(named: QuerySet[Any], verdict: str, *also: str) -> QuerySet[Any, dict[str, Any]]:
    parts = named.alias(given=F(f"parts__{verdict}")).filter(given__isnull=False)
    rows: QuerySet[Any, dict[str, Any]] = parts.values("name", *also).annotate(
        total=Count("*"),
        **{each: Count("pk", filter=Q(given=each)) for each in Decision.Verdict.values},
        decisions=Count("pk", distinct=True),
        disagreements=Count("pk", distinct=True, filter=~Q(given=Decision.Verdict.ACCEPTED)),
    )
    return rows.order_by("-total", "name", *also)
