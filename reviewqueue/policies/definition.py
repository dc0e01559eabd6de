"""A policy's JSON, checked once. Whether its users and groups exist is for `actions` to say."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import lru_cache
from typing import Literal

from reviewqueue.lib.errors import Invalid
from reviewqueue.lib.jsontext import Json, JsonObject
from reviewqueue.models import Policy
from reviewqueue.policies import durations
from reviewqueue.questions.rules import expression
from reviewqueue.questions.wording import shown

NAME_LENGTH = 100
TEXT_LENGTH = 2000
MOST_APPROVALS = 20
MOST_STAGES = 10
MOST_LISTED = 100
HIGHEST_PRIORITY = 100
# What "bar_starter": true stands for.
STARTER_KEYS = (
    "started_by", "requested_by", "created_by", "owner", "user", "user_id", "username",
    "user_email", "email", "langgraph_auth_user_id",
)  # fmt: skip

_KEYS = (
    "name", "actions", "when", "approvals", "stages", "bar_starter", "assign_to",
    "assign_to_group", "priority", "deadline", "automatic", "require_reason",
)  # fmt: skip
_ANSWER_KEYS = ("verdict", "choice", "text")


@dataclass(frozen=True)
class ApprovalStage:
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
class PolicyDefinition:
    name: str
    actions: tuple[str, ...] = ()  # Empty: every action.
    when: str = ""  # CEL. Blank: always.
    approvals: int = 0  # How many different people in all. 0: no demand.
    stages: tuple[ApprovalStage, ...] = ()
    bar_starter: tuple[str, ...] = ()  # Metadata keys that may name who started the run.
    assign_to: str = ""  # A user name.
    assign_to_group: str = ""
    priority: int | None = None
    deadline: Deadline | None = None
    automatic: Automatic | None = None
    require_reason: bool = False

    @property
    def requires_people(self) -> bool:
        return bool(self.approvals or self.stages or self.bar_starter)


def parse_policy(given: Json) -> PolicyDefinition:
    keys = _Keys(given, "", _KEYS)
    definition = PolicyDefinition(
        name=keys.line("name", required=True),
        actions=keys.names("actions"),
        when=_condition(keys),
        approvals=keys.whole("approvals", 1, MOST_APPROVALS) or 0,
        stages=_stages(keys),
        bar_starter=_starter_keys(keys),
        assign_to=keys.line("assign_to", 150),
        assign_to_group=keys.line("assign_to_group"),
        priority=keys.whole("priority", -HIGHEST_PRIORITY, HIGHEST_PRIORITY),
        deadline=_deadline(keys),
        automatic=_automatic(keys),
        require_reason=keys.flag("require_reason"),
    )
    refuse_contradictions(definition)
    return definition


def definition_of(policy: Policy) -> PolicyDefinition:
    return _parsed(policy.definition)


@lru_cache(maxsize=1024)
def _parsed(definition: str) -> PolicyDefinition:
    return parse_policy(json.loads(definition))


def parse_scope(definition: Json) -> PolicyDefinition:
    """Only what it applies to, so that an unfinished policy can be previewed."""
    keys = _Keys(definition, "", _KEYS)
    return PolicyDefinition("", keys.names("actions"), _condition(keys))


class _Keys:
    """One JSON object and its place in the policy. A null counts as left out."""

    def __init__(self, value: Json, place: str, known: Sequence[str]) -> None:
        self.place = place
        if not isinstance(value, dict):
            subject = f'"{place}"' if place else "A policy"
            raise Invalid(f"{subject} must be a JSON object.", place or None)
        for key in value:
            if key not in known:
                raise Invalid(
                    f"{shown(key)} is not a key of {shown(place) if place else 'a policy'}. "
                    f"The keys are {', '.join(known)}.",
                    place or None,
                )
        self.given: JsonObject = {key: each for key, each in value.items() if each is not None}

    def path(self, key: str) -> str:
        return f"{self.place}.{key}" if self.place else key

    def wrong(self, key: str, cause: str) -> Invalid:
        return Invalid(f'"{self.path(key)}" {cause}.', self.path(key))

    def within(self, key: str, known: Sequence[str]) -> "_Keys | None":
        return _Keys(self.given[key], self.path(key), known) if key in self.given else None

    def text(self, key: str, length: int) -> str:
        value = self.given.get(key, "")
        if not isinstance(value, str) or len(value) > length:
            raise self.wrong(key, f"must be text of at most {length} characters")
        return value.strip()

    def line(self, key: str, length: int = NAME_LENGTH, required: bool = False) -> str:
        value = self.text(key, length)
        if required and not value:
            raise self.wrong(key, "is missing")
        if not value.isprintable():
            raise self.wrong(key, "must be one line, with no invisible characters")
        return value

    def names(self, key: str) -> tuple[str, ...]:
        if key not in self.given:
            return ()
        listed = self.given[key]
        # An empty list is refused because it reads as "none", where leaving it out means "all".
        if not isinstance(listed, list) or not 0 < len(listed) <= MOST_LISTED:
            raise self.wrong(key, f"must be a list of 1 to {MOST_LISTED} names, or be left out")
        for name in listed:
            if not (isinstance(name, str) and 0 < len(name) <= 200 and name.isprintable()):
                raise self.wrong(key, f"holds {shown(name)}, which is not a name on one line")
        return tuple(dict.fromkeys(map(str, listed)))

    def whole(self, key: str, least: int, most: int) -> int | None:
        value = self.given.get(key)
        if value is None:
            return None
        if isinstance(value, bool) or not isinstance(value, int) or not least <= value <= most:
            raise self.wrong(key, f"must be a whole number from {least} to {most}")
        return value

    def flag(self, key: str) -> bool:
        value = self.given.get(key, False)
        if not isinstance(value, bool):
            raise self.wrong(key, "must be true or false")
        return value

    def duration(self, key: str) -> timedelta:
        length = durations.read(self.given.get(key, 0))
        if length is None:
            raise self.wrong(
                key, "must be whole seconds, or a time such as 90s, 15m, 4h or 2d, up to 365d"
            )
        return length


def _condition(keys: _Keys) -> str:
    source = keys.text("when", expression.MAX_LENGTH)
    try:
        if source:
            expression.check(source)
    except expression.BadExpression as error:
        raise keys.wrong("when", str(error)) from None
    return source


def _stages(keys: _Keys) -> tuple[ApprovalStage, ...]:
    listed = keys.given.get("stages", [])
    if not isinstance(listed, list) or len(listed) > MOST_STAGES:
        raise keys.wrong("stages", f"must be a list of at most {MOST_STAGES} stages")
    stages = (_Keys(each, f"stages[{n}]", ("group", "approvals")) for n, each in enumerate(listed))
    return tuple(
        ApprovalStage(stage.line("group"), stage.whole("approvals", 1, MOST_APPROVALS) or 1)
        for stage in stages
    )


def _starter_keys(keys: _Keys) -> tuple[str, ...]:
    match keys.given.get("bar_starter", False):
        case bool(barred):
            return STARTER_KEYS if barred else ()
        case str():
            return (keys.line("bar_starter", required=True),)
        case list():
            return keys.names("bar_starter")
    raise keys.wrong("bar_starter", "must be true, false, a metadata key or a list of them")


def _deadline(policy: _Keys) -> Deadline | None:
    keys = policy.within("deadline", ("after", "escalate_to", "default", "default_after"))
    if keys is None:
        return None
    if not (after := keys.duration("after")):
        raise keys.wrong("after", "must say how long an item may wait, such as 15m, 4h or 2d")
    default = keys.within("default", _ANSWER_KEYS)
    if not default and keys.duration("default_after"):
        raise keys.wrong("default_after", "needs a default answer to give")
    return Deadline(
        after,
        keys.line("escalate_to"),
        _answer(default) if default else None,
        keys.duration("default_after"),
    )


def _automatic(policy: _Keys) -> Automatic | None:
    keys = policy.within("automatic", (*_ANSWER_KEYS, "dry_run", "spot_check"))
    if keys is None:
        return None
    share = keys.given.get("spot_check", 0)
    if isinstance(share, bool) or not isinstance(share, int | float) or not 0 <= share <= 1:
        raise keys.wrong("spot_check", "must be a share from 0 to 1, such as 0.1 for one in ten")
    return Automatic(_answer(keys), keys.flag("dry_run"), share)


def _answer(keys: _Keys) -> SetAnswer:
    choice, text = keys.line("choice"), keys.text("text", TEXT_LENGTH)
    match keys.line("verdict"), bool(choice):
        case "approve", False:
            return SetAnswer("approve", text=text)
        case "refuse", False:
            return SetAnswer("refuse", text=text)
        case "", True:
            return SetAnswer(choice=choice, text=text)
        case _, True:
            raise keys.wrong("choice", "cannot go with a verdict. Give one of the two")
    raise keys.wrong("verdict", 'must be "approve" or "refuse", unless "choice" names a choice')


def refuse_contradictions(definition: PolicyDefinition) -> None:
    if definition == PolicyDefinition(definition.name, definition.actions, definition.when):
        raise Invalid(
            "This policy does nothing yet. Ask for approvals or a reason, or set an assignee, "
            "a priority, a deadline or an automatic decision."
        )
    default = definition.deadline.default if definition.deadline else None
    if definition.requires_people and definition.automatic:
        raise Invalid(
            "A policy cannot both decide by itself and say who must approve. Take out one of them.",
            "automatic",
        )
    if definition.requires_people and default and default.verdict == "approve":
        raise Invalid(
            "A default answer cannot approve what this policy says people must approve. "
            "Let it refuse, or take it out.",
            "deadline.default",
        )
    automatic = definition.automatic.answer if definition.automatic else None
    for place, answer in (("automatic", automatic), ("deadline.default", default)):
        if definition.require_reason and answer and answer.verdict == "refuse" and not answer.text:
            raise Invalid(
                "This policy requires a reason for refusals, so its own refusal needs one too.",
                f"{place}.text",
            )
