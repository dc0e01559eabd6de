"""Where a policy asks for people whom its inbox does not have."""

from collections.abc import Iterator, Sequence
from itertools import combinations

from reviewqueue import access
from reviewqueue.models import Group, Inbox
from reviewqueue.policies.model import Stage, Terms


class Staff:
    """Who may decide in one inbox, and which of them are in each group."""

    def __init__(self, inbox: Inbox) -> None:
        self.everyone: set[str] = set(access.deciders(inbox).values_list("username", flat=True))
        self.groups = {
            group.name: {user.username for user in group.members.all()} & self.everyone
            for group in Group.objects.prefetch_related("members")
        }

    def shortfalls(self, terms: Terms) -> list[str]:
        return [*self._of_approvals(terms), *self._of_routing(terms)]

    def _of_approvals(self, terms: Terms) -> Iterator[str]:
        # One person fills one place, so stages that share people can fall short together.
        sizes = range(1, len(terms.stages) + 1)
        demands: list[Sequence[Stage]] = [
            *(some for size in sizes for some in combinations(terms.stages, size)),
            [Stage("", terms.approvals)],
        ]
        for stages in demands:
            needed = sum(stage.approvals for stage in stages)
            groups = dict.fromkeys(stage.group for stage in stages)
            able = len(set[str]().union(*map(self._members, groups)))
            if able < needed:
                source = "" if "" in groups else f" from {' and '.join(groups)}"
                yield (
                    f"This cannot be met: it needs {needed} {'people' if needed > 1 else 'person'}"
                    f"{source}, and {f'only {able}' if able else 'none'} may decide in this inbox."
                )
                return

    def _of_routing(self, terms: Terms) -> Iterator[str]:
        if terms.assign_to and terms.assign_to not in self.everyone:
            yield f"It assigns items to {terms.assign_to}, who may not decide in this inbox."
        escalation = terms.deadline.escalate_to if terms.deadline else ""
        for verb, group in (("assigns", terms.assign_to_group), ("escalates", escalation)):
            if group and not self._members(group):
                yield f"It {verb} items to {group}, of whom none may decide in this inbox."

    def _members(self, group: str) -> set[str]:
        return self.groups.get(group, set()) if group else self.everyone
