"""The policies that apply to an item, and what they ask for together."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from reviewqueue.core.access import Actor, Role
from reviewqueue.core.masks import masks_for
from reviewqueue.items.content import QuestionParser
from reviewqueue.models import Inbox, Item, Policy
from reviewqueue.models.decisions import VIA_POLICY
from reviewqueue.policies import queries
from reviewqueue.policies.counting import Approver, Count, Members, stages_of
from reviewqueue.policies.definition import PolicyDefinition, definition_of
from reviewqueue.policies.matching import Match, Run, match
from reviewqueue.policies.staffing import Staff
from reviewqueue.policies.summary import sentence
from reviewqueue.questions.model import Answer, Question


@dataclass(frozen=True)
class Applied:
    policy: Policy
    definition: PolicyDefinition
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
class Requirements:
    applied: tuple[Applied, ...] = ()
    starters: frozenset[str] = frozenset()  # Who started the run, where a policy bars them.
    members: Members = lambda _: set()

    @property
    def people(self) -> bool:
        return any(each.definition.requires_people for each in self.applied)

    @property
    def reason(self) -> bool:
        return any(each.definition.require_reason for each in self.applied)

    @property
    def feedback_by_one(self) -> bool:
        return self.people and all(each.definition.feedback_by_one for each in self.applied)

    @property
    def slack(self) -> bool:
        return all(each.definition.slack for each in self.applied)

    def facts(self, inbox: Inbox) -> dict[str, Any]:
        """For each policy, `why` has its terms and how many parts surely meet its condition."""
        masks = masks_for(inbox)  # A value that a condition quotes would give the item's away.
        return {
            "policies": [each.facts for each in self.applied],
            "why": [
                {"says": masks.cover(sentence(each.definition)), "parts": each.match.parts}
                for each in self.applied
            ],
        }

    def count(self, approvers: Iterable[Approver] = ()) -> Count:
        stages = stages_of([each.definition for each in self.applied])
        return Count(stages, self.starters, self.members, approvers)


def requirements_for(item: Item, answers: Sequence[Answer] = ()) -> Requirements:
    """As the policies stand now. In a request, ItemContext.requirements loads less."""
    if not (policies := queries.policies_of(item.inbox_id)):
        return Requirements()
    question = QuestionParser.of(item.inbox_id).read(item.content.asked()).question
    return requirements_under(policies, item, question, answers)


def requirements_under(
    policies: Sequence[Policy], item: Item, question: Question, answers: Sequence[Answer]
) -> Requirements:
    """The question and the answers hold real values, not masks."""
    asked, run = item.content.asked(), Run.of(item)
    tried = (
        Applied(policy, definition, match(definition, asked, question, answers, run))
        for policy in policies
        for definition in [definition_of(policy)]
    )
    applied = tuple(each for each in tried if each.match.applies)
    named = (run.metadata.get(key) for each in applied for key in each.definition.bar_starter)
    starters = frozenset(str(name).strip() for name in named if name is not None)
    return Requirements(applied, starters, Staff(item.inbox).members)
