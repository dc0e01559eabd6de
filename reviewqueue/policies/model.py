"""A policy as its admin defined it. Plain data: `parsing` makes one from JSON."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Literal


@dataclass(frozen=True)
class Stage:
    group: str  # Blank: anyone who may decide in the inbox.
    approvals: int = 1


@dataclass(frozen=True)
class SetAnswer:
    """The same answer to every part: its plain approval or refusal, or the choice with an id."""

    verdict: Literal["approve", "refuse", ""] = ""
    choice: str = ""
    text: str = ""


@dataclass(frozen=True)
class Deadline:
    after: timedelta
    escalate_to: str = ""  # A group.
    default: SetAnswer | None = None
    default_after: timedelta = timedelta()  # Counted from the missed deadline.


@dataclass(frozen=True)
class Automatic:
    answer: SetAnswer
    dry_run: bool = False
    spot_check: float = 0  # The share, from 0 to 1, that is held back for people.


@dataclass(frozen=True)
class Terms:
    name: str
    actions: tuple[str, ...] = ()  # Empty: every action.
    when: str = ""  # CEL. Blank: always.
    approvals: int = 0  # How many different people in all. 0: no demand.
    stages: tuple[Stage, ...] = ()
    bar_starter: tuple[str, ...] = ()  # Metadata keys that may name who started the run.
    assign_to: str = ""  # A user name.
    assign_to_group: str = ""
    priority: int | None = None
    deadline: Deadline | None = None
    automatic: Automatic | None = None
    require_reason: bool = False

    @property
    def demands_people(self) -> bool:
        return bool(self.approvals or self.stages or self.bar_starter)
