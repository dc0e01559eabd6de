"""How often each of the inboxes' reasons was picked."""

from dataclasses import dataclass

from django.db.models import Count

from reviewqueue.insights.period import Period
from reviewqueue.models import Decision
from reviewqueue.models.decisions import BY_POLICY

VERDICTS = (Decision.Verdict.REFUSED, Decision.Verdict.EDITED)


@dataclass(frozen=True)
class ReasonCount:
    label: str  # Blank for the parts that were given none.
    parts: int
    percent: float


def count_reasons(period: Period) -> dict[str, list[ReasonCount]]:
    """By verdict, commonest first. Each part counts for the person who refused or edited it."""
    decisions = period.within(Decision.objects.counted().exclude(BY_POLICY))
    within = decisions.filter(parts__verdict__in=VERDICTS)
    rows = list(within.values_list("parts__verdict", "parts__reason_label").annotate(n=Count("*")))
    return {
        verdict.value: _shares({label: parts for done, label, parts in rows if done == verdict})
        for verdict in VERDICTS
    }


def _shares(parts: dict[str, int]) -> list[ReasonCount]:
    total = sum(parts.values())
    ranked = sorted(parts, key=lambda label: (not label, -parts[label], label))
    return [ReasonCount(label, parts[label], 100 * parts[label] / total) for label in ranked]
