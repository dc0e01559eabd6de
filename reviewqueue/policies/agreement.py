"""How often people answered as an automatic policy would have, in dry runs and spot checks."""

from dataclasses import dataclass

from django.db.models import Count, Exists, OuterRef, Q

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


def agreements(policy: Policy, answer: SetAnswer) -> list[Agreement]:
    checked = Decision.objects.concluding().filter(
        item__oversight__automatic_policy=policy, item__oversight__automatic__in=list(_LABELS)
    )
    counts = checked.values_list("item__oversight__automatic").annotate(
        agreed=Count("pk", filter=_same_as(answer)), decided=Count("pk")
    )
    return [Agreement(_LABELS[kind], agreed, decided) for kind, agreed, decided in sorted(counts)]


def _same_as(answer: SetAnswer) -> Q:
    if answer.verdict:
        wanted = Verdict.ACCEPTED if answer.verdict == "approve" else Verdict.REFUSED
        return Q(item_verdict=wanted)
    others = Chosen.objects.filter(decision=OuterRef("pk")).exclude(choice=answer.choice)
    return ~Q(item_verdict=Verdict.EDITED) & ~Q(Exists(others))
