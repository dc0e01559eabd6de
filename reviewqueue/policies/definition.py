"""A policy's JSON, checked once. Whether its users and groups exist is for `actions` to say."""

import json
from dataclasses import dataclass, fields, replace
from datetime import timedelta
from functools import lru_cache
from typing import Annotated, Any, Literal, Self

import pydantic
from pydantic import AfterValidator, BeforeValidator, Field, InstanceOf, PlainValidator

from reviewqueue.lib.errors import Invalid
from reviewqueue.lib.jsontext import Json
from reviewqueue.models import Policy
from reviewqueue.policies import durations
from reviewqueue.questions.cel import expression
from reviewqueue.questions.form import without
from reviewqueue.questions.parsing import WHOLE, Fault, JsonModel, list_of, parse, says, written_as
from reviewqueue.questions.rules import names
from reviewqueue.questions.rules.definition import valid_cel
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

# What matching.py gives a condition.
CONDITION_NAMES = ("action", "args", "payload", "node", "graph", "metadata")

_BESIDE_ANSWER = ("dry_run", "spot_check")


def _text(length: int) -> tuple[object, ...]:
    limit = says(f"must be text of at most {length} characters", missing="is missing")
    # Pydantic's own str refuses half a surrogate pair, which JSON can hold.
    return written_as(InstanceOf[str]), Field(max_length=length), limit, AfterValidator(str.strip)


def _whole(least: int, most: int) -> tuple[object, ...]:
    limit = says(f"must be a whole number from {least} to {most}")
    return Field(strict=True, ge=least, le=most), limit


def _one_line(text: str) -> str:
    if not text.isprintable():
        raise Fault("must be one line, with no invisible characters")
    return text


def _distinct_names(listed: list[Json]) -> tuple[Json, ...]:
    for name in listed:
        if not (isinstance(name, str) and 0 < len(name) <= 200 and name.isprintable()):
            raise Fault(f"holds {shown(name)}, which is not a name on one line")
    return tuple(dict.fromkeys(listed))


def _starter_keys(given: Json, as_list: pydantic.ValidatorFunctionWrapHandler) -> Any:
    match given:
        case bool():
            return STARTER_KEYS if given else ()
        case str():
            return (_NAME.validate_python(given),)
        case list():
            return as_list(given)
    raise Fault("must be true, false, a metadata key or a list of them")


def _duration(given: Json) -> timedelta:
    if (length := durations.read(given)) is None:
        raise Fault("must be whole seconds, or a time such as 90s, 15m, 4h or 2d, up to 365d")
    return length


def _wait(given: Json) -> timedelta:
    if given is None or not (length := _duration(given)):
        raise Fault("must say how long an item may wait, such as 15m, 4h or 2d")
    return length


_Line = Annotated[str, *_text(NAME_LENGTH), AfterValidator(_one_line)]
_Name = Annotated[_Line, Field(min_length=1), says("is missing")]
_NAME = pydantic.TypeAdapter(_Name)
_Flag = Annotated[pydantic.StrictBool, says("must be true or false")]
_Approvals = Annotated[int, *_whole(1, MOST_APPROVALS)]
_Share = Annotated[
    pydantic.StrictInt | pydantic.StrictFloat,
    Field(ge=0, le=1),
    says("must be a share from 0 to 1, such as 0.1 for one in ten"),
]
# An empty list is refused because it reads as "none", where leaving it out means "all".
_Listed = Annotated[list[Any], list_of(MOST_LISTED, "names, or be left out", least=1)]
_Names = Annotated[tuple[str, ...], written_as(_Listed), AfterValidator(_distinct_names)]


@dataclass(frozen=True)
class ApprovalStage(JsonModel):
    group: _Line = ""  # Blank: anyone who may decide in the inbox.
    approvals: _Approvals = 1


@dataclass(frozen=True)
class SetAnswer(JsonModel):
    """The same answer to every part: its plain approval or refusal, or the choice with an id."""

    verdict: Annotated[Literal["approve", "refuse", ""], written_as(_Line)] = ""
    choice: _Line = ""
    text: Annotated[str, *_text(TEXT_LENGTH)] = ""

    @pydantic.model_validator(mode="after")
    def _verdict_or_choice(self) -> Self:
        if self.verdict and self.choice:
            raise Fault("cannot go with a verdict. Give one of the two", "choice")
        if not self.choice and self.verdict not in ("approve", "refuse"):
            raise Fault('must be "approve" or "refuse", unless "choice" names a choice', "verdict")
        return self


@dataclass(frozen=True)
class Deadline(JsonModel):
    after: Annotated[timedelta, PlainValidator(_wait)]
    escalate_to: _Line = ""  # A group.
    default: SetAnswer | None = None
    # Counted from the missed deadline.
    default_after: Annotated[timedelta, PlainValidator(_duration)] = timedelta()
    working_hours: _Flag = False  # Both lengths count only the inbox's working hours.

    @pydantic.model_validator(mode="after")
    def _has_default(self) -> Self:
        if self.default_after and not self.default:
            raise Fault("needs a default answer to give", "default_after")
        return self


@dataclass(frozen=True)
class Automatic(JsonModel):
    KEYS = ("verdict", "choice", "text", *_BESIDE_ANSWER)

    answer: Annotated[SetAnswer, WHOLE, BeforeValidator(lambda it: without(it, *_BESIDE_ANSWER))]
    dry_run: _Flag = False
    spot_check: _Share = 0  # The share, from 0 to 1, that is held back for people.


@dataclass(frozen=True)
class PolicyDefinition(JsonModel):
    name: _Name
    actions: _Names = ()  # Empty: every action.
    # CEL. Blank: always.
    when: Annotated[str, *_text(expression.MAX_LENGTH), AfterValidator(valid_cel)] = ""
    approvals: _Approvals = 0  # How many different people in all. 0: no demand.
    stages: Annotated[tuple[ApprovalStage, ...], list_of(MOST_STAGES, "stages")] = ()
    # Metadata keys that may name who started the run.
    bar_starter: Annotated[_Names, pydantic.WrapValidator(_starter_keys)] = ()
    assign_to: Annotated[str, *_text(150), AfterValidator(_one_line)] = ""  # A user name.
    assign_to_group: _Line = ""
    priority: Annotated[int | None, *_whole(-HIGHEST_PRIORITY, HIGHEST_PRIORITY)] = None
    deadline: Deadline | None = None
    automatic: Automatic | None = None
    require_reason: _Flag = False
    feedback_by_one: _Flag = False  # Asking for a redraft needs no more than refusing does.
    slack: _Flag = True  # False forbids deciding there.

    @property
    def requires_people(self) -> bool:
        return bool(self.approvals or self.stages or self.bar_starter)


def parse_policy(given: Json) -> PolicyDefinition:
    definition = parse(PolicyDefinition, given, "policy")
    refuse_contradictions(definition)
    return definition


def definition_of(policy: Policy) -> PolicyDefinition:
    return _parsed(policy.definition)


@lru_cache(maxsize=1024)
def _parsed(definition: str) -> PolicyDefinition:
    return parse_policy(json.loads(definition))


def parse_scope(definition: Json) -> PolicyDefinition:
    """Only what it applies to, so that an unfinished policy can be previewed."""
    if isinstance(definition, dict):
        rest = {each.name for each in fields(PolicyDefinition)} - {"actions", "when"}
        definition = definition | dict.fromkeys(rest) | {"name": "Unfinished"}
    return replace(parse(PolicyDefinition, definition, "policy"), name="")


def mistakes(definition: PolicyDefinition) -> list[str]:
    """The page refuses these, and the API saves the policy with a warning."""
    return [
        str(each) if each.is_function else f"{each} If it is an argument, write args.{each.name}."
        for each in names.in_expression("when", definition.when, CONDITION_NAMES)
    ]


def refuse_contradictions(definition: PolicyDefinition) -> None:
    if definition == PolicyDefinition(definition.name, definition.actions, definition.when):
        raise Invalid(
            "This policy does nothing yet. Ask for approvals or a reason, or set an assignee, "
            "a priority, a deadline or an automatic decision."
        )
    default = definition.deadline.default if definition.deadline else None
    if definition.requires_people and definition.automatic:
        raise Invalid(
            "A policy cannot both decide by itself and say who must approve. Remove one of them.",
            "automatic",
        )
    if definition.requires_people and default and default.verdict == "approve":
        raise Invalid(
            "A default answer cannot approve what this policy says people must approve. "
            "Make the default a refusal, or remove it.",
            "deadline.default",
        )
    automatic = definition.automatic.answer if definition.automatic else None
    for place, answer in (("automatic", automatic), ("deadline.default", default)):
        if definition.require_reason and answer and answer.verdict == "refuse" and not answer.text:
            raise Invalid(
                "This policy requires a reason for refusals, so its own refusal needs one too.",
                f"{place}.text",
            )
