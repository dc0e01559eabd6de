"""Which decisions the figures count."""

from django.db.models import Q, QuerySet

from reviewqueue.models import Decision
from reviewqueue.policies.applying import VIA

Action = Decision.Action

BY_POLICY = Q(via=VIA)


def standing() -> QuerySet[Decision]:
    """Neither taken back nor overtaken. Clearing up after a graph's error judges no action."""
    judges = Q(action=Action.ANSWER) | Q(action=Action.END_THREAD, item__jammed=False)
    return Decision.objects.filter(judges).exclude(outcome=Decision.Outcome.NOT_SENT)


def concluding() -> QuerySet[Decision]:
    """People's decisions that closed their items: of several approvals, only the last."""
    last = standing().filter(completed_by=None).exclude(outcome=Decision.Outcome.COLLECTING)
    return last.exclude(BY_POLICY)
