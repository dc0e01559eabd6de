"""A workflow as an admin writes it, checked once."""

from dataclasses import dataclass
from typing import Annotated, Any, Self

from pydantic import AfterValidator, model_validator

from reviewqueue.lib.errors import Invalid
from reviewqueue.lib.jsontext import Json, JsonObject
from reviewqueue.questions.parsing import Fault, JsonModel, list_of, written_as
from reviewqueue.questions.rules.definition import InvalidRule, parse_written
from reviewqueue.questions.rules.names import in_rule
from reviewqueue.questions.stages import Key, WaitingStage, names, parse_stage

MAX_STAGES = 20
MAX_BADGES = 6
MAX_STEPS = 12


def _stages(listed: list[Json]) -> tuple[WaitingStage, ...]:
    stages: dict[str, WaitingStage] = {}
    for number, definition in enumerate(listed, 1):
        try:
            stage = parse_stage(definition)
        except InvalidRule as error:
            raise InvalidRule(f"Stage {number}: {error}") from None
        if stages.setdefault(stage.id, stage) is not stage:
            other = stages[stage.id].rule.name
            raise InvalidRule(f"The stage “{other}” already waits for that value of that key.")
    return tuple(stages.values())


_Stages = Annotated[Any, list_of(MAX_STAGES, "stages"), AfterValidator(_stages)]


@dataclass(frozen=True)
class Progress(JsonModel):
    key: Key
    steps: Annotated[tuple[Key, ...], *names(MAX_STEPS)] = ()

    @model_validator(mode="after")
    def _two_steps(self) -> Self:
        if len(self.steps) < 2:
            raise Fault("must list at least two values, in order", "steps")
        return self


@dataclass(frozen=True)
class Definition(JsonModel):
    stages: Annotated[tuple[WaitingStage, ...], written_as(_Stages)] = ()
    badges: Annotated[tuple[Key, ...], *names(MAX_BADGES)] = ()
    progress: Progress | None = None

    @property
    def badge_keys(self) -> tuple[str, ...]:
        """The progress bar's key is always among them, and first."""
        return tuple(dict.fromkeys([*([self.progress.key] if self.progress else []), *self.badges]))

    @property
    def mistakes(self) -> list[str]:
        """The page refuses these, and the API saves the workflow with a warning."""
        rules = (stage.rule for stage in self.stages)
        return [f"Stage “{rule.name}”: {each}" for rule in rules for each in in_rule(rule)]

    def to_json(self) -> JsonObject:
        progress = self.progress
        return {
            "stages": [stage.definition for stage in self.stages],
            "badges": list(self.badges),
            "progress": {"key": progress.key, "steps": list(progress.steps)} if progress else None,
        }


def parse_workflow(document: Json) -> Definition:
    try:
        found = parse_written(Definition, document, "workflow")
    except InvalidRule as error:
        raise Invalid(str(error)) from None
    if any("=" in key for key in found.badge_keys):
        raise Invalid("The key of a badge or of the progress bar cannot hold “=”.")
    return found
