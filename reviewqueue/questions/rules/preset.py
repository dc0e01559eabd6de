"""A preset makes a rule from a few plain settings and a real question."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from reviewqueue.lib.jsontext import Json, JsonObject
from reviewqueue.questions.form import see
from reviewqueue.questions.model import Kind, RawQuestion
from reviewqueue.questions.rules import shape
from reviewqueue.questions.rules.definition import NAME_LENGTH, InvalidRule, parse_rule
from reviewqueue.questions.rules.dialect import try_rule
from reviewqueue.questions.wording import one_line, outline, shown


@dataclass(frozen=True)
class Setting:
    name: str
    label: str
    default: str = ""
    options: tuple[str, ...] = ()  # Empty for free text.
    hint: str = ""
    required: bool = False
    multiline: bool = False


@dataclass(frozen=True)
class Preset:
    id: str
    label: str
    summary: str
    # From the decoded payload: the preset's own settings, or None when it does not fit.
    own_settings: Callable[[Json], tuple[Setting, ...] | None]
    # From the payload and a value for each setting: the rule's choices, and its args if any.
    body: Callable[[Json, Mapping[str, str]], JsonObject]

    def fits(self, asked: RawQuestion) -> bool:
        return asked.kind == Kind.INTERRUPT and self.own_settings(see(asked).payload) is not None

    def settings(self, asked: RawQuestion) -> tuple[Setting, ...]:
        seen = see(asked)
        name = Setting(
            "name", "Rule name", one_line(outline(seen).title, NAME_LENGTH), required=True
        )
        words = Setting(
            "contains",
            "Only when the question contains",
            shape.telling_words(seen),
            hint="Leave empty for every question of this shape from this step of the graph.",
        )
        own = self.own_settings(seen.payload) or ()
        return (name, *own, words) if shape.prompt(seen.payload) else (name, *own)

    def build(self, asked: RawQuestion, values: Mapping[str, str]) -> JsonObject:
        """A setting that is left out takes its default. The rule is tried on the question."""
        if not self.fits(asked):
            raise InvalidRule(f"“{self.label}” does not fit this question. Choose another preset.")
        chosen = {each.name: _value(each, values) for each in self.settings(asked)}
        seen = see(asked)
        found, words = shape.prompt(seen.payload), chosen.get("contains", "")
        if found and words not in found[1]:
            raise InvalidRule(f"This question does not contain {shown(words)}. Use its own words.")
        definition: JsonObject = {"name": chosen["name"], "when": shape.when(seen, words)}
        definition |= self.body(seen.payload, chosen)
        try_rule(parse_rule(definition), asked)
        return definition


def _value(setting: Setting, values: Mapping[str, str]) -> str:
    value = values.get(setting.name, setting.default)
    if setting.options:
        if value not in setting.options:
            listed = one_line(", ".join(setting.options), 200)
            raise InvalidRule(f"“{setting.label}” must be one of: {listed}.")
        return value
    if setting.required and not value.strip():
        raise InvalidRule(f"“{setting.label}” is empty. Fill it in.")
    return value.strip()
