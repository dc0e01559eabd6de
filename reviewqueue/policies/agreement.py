"""How often people answered as an automatic policy would have, in dry runs and spot checks."""

from dataclasses import dataclass

from django.db.models import Count, Exists, OuterRef, Q, QuerySet

from reviewqueue.lib.bounds import as_percent, upper_bound
from reviewqueue.models import Chosen, Decision, Oversight, Policy
from reviewqueue.policies.definition import SetAnswer

Automatic, Verdict = Oversight.Automatic, Decision.Verdict
_LABELS = {Automatic.DRY_RUN: "Dry run", Automatic.SPOT_CHECK: "Spot checks"}


@dataclass(frozen=True)
class Agreement:
    label: str
    agreed: int
    decided: int

    @property
    def percent(self) -> int:
        """Rounded down, so that 100 means every one."""
        return 100 * self.agreed // self.decided

    @property
    def bound(self) -> str:
        """On the true rate of disagreement."""
        return as_percent(upper_bound(self.decided - self.agreed, self.decided))


def agreements(policy: Policy, answer: SetAnswer) -> list[Agreement]:
    ours = Decision.objects.concluding().filter(item__oversight__automatic_policy=policy)
    found = (
        agreement(label, ours.filter(item__oversight__automatic=kind), answer)
        for kind, label in _LABELS.items()
    )
    return [each for each in found if each.decided]


def agreement(label: str, decisions: QuerySet[Decision], answer: SetAnswer) -> Agreement:
    if answer.choice:  # Erasure keeps a verdict, but not which choice was made.
        decisions = decisions.filter(item__erased_at=None)
    counts = decisions.aggregate(agreed=Count("pk", filter=_same_as(answer)), decided=Count("pk"))
    return Agreement(label, **counts)


def _same_as(answer: SetAnswer) -> Q:
    if answer.verdict:
        wanted = Verdict.ACCEPTED if answer.verdict == "approve" else Verdict.REFUSED
        return Q(item_verdict=wanted)
    others = Chosen.objects.filter(decision=OuterRef("pk")).exclude(choice=answer.choice)
    return ~Q(item_verdict=Verdict.EDITED) & ~Q(Exists(others))
