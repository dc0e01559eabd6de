"""Who must approve, in what order, and how far a list of approvers gets."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from reviewqueue.policies.model import Stage, Terms


@dataclass(frozen=True)
class Approver:
    name: str
    groups: frozenset[str] = frozenset()


@dataclass
class Step:
    stage: Stage
    approvers: list[str] = field(default_factory=list)

    @property
    def missing(self) -> int:
        return self.stage.approvals - len(self.approvers)


def stages_of(policies: Sequence[Terms]) -> list[Stage]:
    """One order that keeps every policy's own. An approval counts for all that ask for it."""
    merged: list[Stage] = []
    for terms in sorted(policies, key=lambda each: -len(each.stages)):
        position = 0
        for stage in terms.stages:
            groups = [each.group for each in merged]
            if stage.group in groups[position:]:
                position = groups.index(stage.group, position)
                merged[position] = max(merged[position], stage, key=lambda each: each.approvals)
            else:
                merged.insert(position, stage)
            position += 1
    wanted = max((each.approvals or int(each.demands_people) for each in policies), default=0)
    short = wanted - sum(stage.approvals for stage in merged)
    return [*merged, Stage("", short)] if short > 0 else merged


class Count:
    """Approvals in the order given. One that comes out of turn does not count, then or later."""

    def __init__(
        self, stages: Sequence[Stage], barred: Iterable[str], approvers: Iterable[Approver] = ()
    ) -> None:
        self.steps = [Step(stage) for stage in stages]
        self._barred = {name.casefold() for name in barred}
        for approver in approvers:
            self.add(approver)

    def add(self, approver: Approver) -> None:
        if self.current and not self.obstacle(approver):
            self.current.approvers.append(approver.name)

    @property
    def current(self) -> Step | None:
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
        return ""
