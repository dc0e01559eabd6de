"""A workflow as an admin writes it, checked once."""

from dataclasses import dataclass

from reviewqueue.lib.errors import Invalid
from reviewqueue.lib.jsontext import Json, JsonObject
from reviewqueue.questions.rules.definition import Fields, InvalidRule
from reviewqueue.questions.stages import KEY_LENGTH, WaitingStage, parse_stage

MAX_STAGES = 20
MAX_BADGES = 6
MAX_STEPS = 12


@dataclass(frozen=True)
class Progress:
    key: str
    steps: tuple[str, ...]


@dataclass(frozen=True)
class Definition:
    stages: tuple[WaitingStage, ...] = ()
    badges: tuple[str, ...] = ()
    progress: Progress | None = None

    @property
    def badge_keys(self) -> tuple[str, ...]:
        """The progress bar's key is always among them, and first."""
        return tuple(dict.fromkeys([*([self.progress.key] if self.progress else []), *self.badges]))

    def to_json(self) -> JsonObject:
        progress = self.progress
        return {
            "stages": [stage.definition for stage in self.stages],
            "badges": list(self.badges),
            "progress": {"key": progress.key, "steps": list(progress.steps)} if progress else None,
        }


def parse_workflow(document: Json) -> Definition:
    if not isinstance(document, dict):
        raise Invalid("A workflow must be a JSON object.")
    try:
        fields = Fields(document, "", ("stages", "badges", "progress"))
        found = Definition(
            _stages(document.get("stages")),
            fields.lines("badges", MAX_BADGES, KEY_LENGTH),
            _progress(document.get("progress")),
        )
    except InvalidRule as error:
        raise Invalid(str(error)) from None
    if any("=" in key for key in found.badge_keys):
        raise Invalid("The key of a badge or of the progress bar cannot hold “=”.")
    return found


def _stages(listed: Json) -> tuple[WaitingStage, ...]:
    if listed is None:
        return ()
    if not isinstance(listed, list) or len(listed) > MAX_STAGES:
        raise InvalidRule(f'"stages" must be a list of at most {MAX_STAGES} stages.')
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


def _progress(given: Json) -> Progress | None:
    if given is None:
        return None
    fields = Fields(given, "progress.", ("key", "steps"))
    key, steps = fields.line("key", KEY_LENGTH), fields.lines("steps", MAX_STEPS, KEY_LENGTH)
    if len(steps) < 2:
        raise InvalidRule('"progress.steps" must list at least two values, in order.')
    return Progress(key, steps)
