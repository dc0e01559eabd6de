"""Who must approve, in what order, and how far a list of approvers gets."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import combinations

from reviewqueue.policies.definition import ApprovalStage, PolicyDefinition

Members = Callable[[str], set[str]]  # Who may decide and is in a group. Blank: anyone who may.


@dataclass(frozen=True)
class Approver:
    name: str
    groups: frozenset[str] = frozenset()


@dataclass
class StageApprovals:
    stage: ApprovalStage
    approvers: list[str] = field(default_factory=list)

    @property
    def missing(self) -> int:
        return self.stage.approvals - len(self.approvers)


def stages_of(policies: Sequence[PolicyDefinition]) -> list[ApprovalStage]:
    """One order that keeps every policy's own. An approval counts for all that ask for it."""
    merged: list[ApprovalStage] = []
    for definition in sorted(policies, key=lambda each: -len(each.stages)):
        position = 0
        for stage in definition.stages:
            groups = [each.group for each in merged]
            if stage.group in groups[position:]:
                position = groups.index(stage.group, position)
                merged[position] = max(merged[position], stage, key=lambda each: each.approvals)
            else:
                merged.insert(position, stage)
            position += 1
    wanted = max((each.approvals or int(each.requires_people) for each in policies), default=0)
    short = wanted - sum(stage.approvals for stage in merged)
    return [*merged, ApprovalStage("", short)] if short > 0 else merged


@dataclass(frozen=True)
class Shortfall:
    groups: tuple[str, ...]
    needed: int
    able: int


def shortfall(
    stages: Iterable[ApprovalStage], members: Members, without: Collection[str] = ()
) -> Shortfall | None:
    """A person approves only once, so stages that share people can together have too few."""
    places = Counter[str]()
    for stage in stages:
        places[stage.group] += stage.approvals
    absent = {name.casefold() for name in without}
    people = {group: {name.casefold() for name in members(group)} - absent for group in places}
    # A group with enough people for every place is part of no shortfall.
    scarce = [group for group in places if len(people[group]) < places.total()]
    for size in range(1, len(scarce) + 1):
        for groups in combinations(scarce, size):
            needed = sum(places[group] for group in groups)
            able = len(set[str]().union(*(people[group] for group in groups)))
            if able < needed:
                return Shortfall(groups, needed, able)
    return None


class Count:
    """Approvals in the order given. One that comes out of turn does not count, then or later."""

    def __init__(
        self,
        stages: Sequence[ApprovalStage],
        barred: Iterable[str],
        members: Members,
        approvers: Iterable[Approver] = (),
    ) -> None:
        self._members = members
        self.steps = [StageApprovals(stage) for stage in stages]
        self._barred = {name.casefold() for name in barred}
        for approver in approvers:
            self.add(approver)

    def add(self, approver: Approver) -> None:
        if self.current and not self.obstacle(approver):
            self.current.approvers.append(approver.name)

    @property
    def current(self) -> StageApprovals | None:
        """None once nothing more is needed."""
        return next((step for step in self.steps if step.missing), None)

    @property
    def names(self) -> list[str]:
        return [name for step in self.steps for name in step.approvers]

    @property
    def needed(self) -> int:
        return sum(step.stage.approvals for step in self.steps)

    def bars(self, name: str) -> bool:
        return name.casefold() in self._barred

    def obstacle(self, approver: Approver) -> str:
        """Why this person's approval would not be taken now. Blank if it would."""
        if self.bars(approver.name):
            return "You started this run, so someone else must approve it."
        if self.current is None:
            return ""
        if approver.name in self.names:
            return "You have already approved this. It waits for someone else."
        group = self.current.stage.group
        if group and group not in approver.groups:
            return f"It waits for someone in the group “{group}”, which you are not in."
        if later := self._needed_later(approver):
            return (
                f"Your approval is needed at the later stage for “{later}”, and you can approve "
                "only once. Someone else must approve it first."
            )
        return ""

    def shortfall(self) -> Shortfall | None:
        """Whether there are too few people left to finish it."""
        return shortfall(self._places_left(), self._members, {*self._barred, *self.names})

    def _needed_later(self, approver: Approver) -> str:
        """The group whose places could no longer be filled if they took the one that is next."""
        now, *later = self._places_left()
        theirs = [each.group for each in later if each.group in approver.groups - {now.group}]
        if not theirs or self.shortfall():
            return ""
        left = [ApprovalStage(now.group, now.approvals - 1), *later]
        short = shortfall(left, self._members, {*self._barred, *self.names, approver.name})
        return next((group for group in theirs if group in short.groups), "") if short else ""

    def _places_left(self) -> list[ApprovalStage]:
        return [
            ApprovalStage(step.stage.group, step.missing) for step in self.steps if step.missing
        ]
