"""The policies that apply to an item, and what they ask for together."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet

from reviewqueue.core.access import Actor, Role
from reviewqueue.db.queries import compiled_once
from reviewqueue.items.content import Reader
from reviewqueue.models import Item, Policy
from reviewqueue.models.decisions import VIA_POLICY
from reviewqueue.policies.counting import Approver, Count, Members, stages_of
from reviewqueue.policies.definition import Terms, terms_of
from reviewqueue.policies.matching import Match, match
from reviewqueue.policies.staffing import Staff
from reviewqueue.questions.model import Answer, Question


@dataclass(frozen=True)
class Applied:
    policy: Policy
    terms: Terms
    match: Match

    @property
    def actor(self) -> Actor:
        return Actor(
            f"(policy {self.policy.name}, version {self.policy.version})", Role.ADMIN, VIA_POLICY
        )

    @property
    def facts(self) -> dict[str, Any]:
        return {"policy": self.policy.pk, "name": self.policy.name, "version": self.policy.version}


@dataclass(frozen=True)
class Demands:
    applied: tuple[Applied, ...] = ()
    starters: frozenset[str] = frozenset()  # Who started the run, where a policy bars them.
    members: Members = lambda _: set()

    @property
    def people(self) -> bool:
        return any(each.terms.demands_people for each in self.applied)

    @property
    def reason(self) -> bool:
        return any(each.terms.require_reason for each in self.applied)

    def count(self, approvers: Iterable[Approver] = ()) -> Count:
        stages = stages_of([each.terms for each in self.applied])
        return Count(stages, self.starters, self.members, approvers)


def demands_on(
    item: Item, answers: Sequence[Answer] = (), question: Question | None = None
) -> Demands:
    """As the policies stand now. The answers and the question hold real values, not masks."""
    policies = policies_of(item.inbox_id)
    if not policies:
        return Demands()
    asked = item.content.asked()
    question = question or Reader.of(item.inbox_id).read(asked).question
    tried = (
        Applied(policy, terms, match(terms, asked, question, answers))
        for policy in policies
        for terms in [terms_of(policy)]
    )
    applied = tuple(each for each in tried if each.match.applies)
    metadata = json.loads(item.content.metadata)
    named = (metadata.get(key) for each in applied for key in each.terms.bar_starter)
    starters = frozenset(str(name).strip() for name in named if name is not None)
    return Demands(applied, starters, Staff(item.inbox).members)


@compiled_once
def policies_of(inbox_id: int) -> QuerySet[Policy]:
    return Policy.objects.filter(inbox_id=inbox_id)
