"""The approvals that an open item has collected. They are all for one value."""

from collections import defaultdict
from collections.abc import Sequence

from django.utils.functional import cached_property

from reviewqueue.core.access import Actor
from reviewqueue.lib import jsontext
from reviewqueue.masking.masks import Masks
from reviewqueue.models import Decision, Item
from reviewqueue.policies import proposals, queries
from reviewqueue.policies.counting import Approver, Count
from reviewqueue.questions.model import Answer
from reviewqueue.questions.stored import parse_answers


class Approvals:
    def __init__(self, item: Item, collected: Sequence[Decision]) -> None:
        self.item, self.collected = item, collected
        # Under another form, such as after a rule has changed, they approved something else.
        self.decisions = [each for each in collected if each.version == item.version]

    @classmethod
    def of(cls, item: Item) -> "Approvals":
        return cls(item, queries.collecting((item.pk,)))

    @classmethod
    def of_each(cls, items: Sequence[Item]) -> dict[int, "Approvals"]:
        found = defaultdict(list)
        for decision in queries.collecting(tuple(item.pk for item in items)):
            found[decision.item_id].append(decision)
        return {item.pk: cls(item, found[item.pk]) for item in items}

    @cached_property
    def answers(self) -> list[Answer]:
        """With real values. Empty before the first approval."""
        return parse_answers(self.decisions[0].content.read()["answers"]) if self.decisions else []

    def masked_answers(self, masks: Masks) -> list[Answer]:
        """Call it first: it numbers any value that an approver brought in."""
        return masks.hide_answers(self.answers)

    @property
    def has_edit(self) -> bool:
        return proposals.has_edit(self.answers)

    @property
    def is_plain(self) -> bool:
        """Nothing is proposed but to approve the question as it was asked."""
        return all(each.item_verdict == Decision.Verdict.ACCEPTED for each in self.decisions)

    @property
    def version(self) -> str:
        """Names what a reviewer is shown. Any proposal can bring masks of its own."""
        if self.is_plain or not (self.has_edit or self.item.masked_with):
            return self.item.version
        return jsontext.digest([self.item.version, self.decisions[0].pk])[:16]

    def by(self, actor: Actor) -> Decision | None:
        theirs = (each for each in self.decisions if each.user_id == actor.user_id)
        return max(theirs, key=lambda each: each.pk, default=None)

    def approvers(self) -> list[Approver]:
        return approvers_of(self.item, self.decisions)

    def obstacle(self, actor: Actor, count: Count) -> str:
        """Why this person could not approve it as it stands. Blank if they could."""
        person = approver(actor, self.item) if count.needed else None
        return count.obstacle(person) if person else ""


def approvers_of(item: Item, decisions: Sequence[Decision]) -> list[Approver]:
    """As they are now: someone who has since lost their rights no longer counts."""
    people = _people(item, [each.user_id for each in decisions])
    return [people[each.user_id] for each in decisions if each.user_id in people]


def approver(actor: Actor, item: Item) -> Approver | None:
    """None for the command line and for a policy, which are not people."""
    return _people(item, [actor.user_id]).get(actor.user_id)


def _people(item: Item, user_ids: Sequence[int | None]) -> dict[int | None, Approver]:
    if not any(user_ids):
        return {}
    rows = queries.approvers(item.inbox_id, tuple(filter(None, user_ids)))
    return {
        pk: Approver(name, frozenset(group for user, _, group in rows if group and user == pk))
        for pk, name, _ in rows
    }
