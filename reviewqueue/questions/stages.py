"""A waiting stage: a value in a thread's state that is a question. Its form is a rule's."""

from dataclasses import dataclass, replace
from enum import StrEnum

from reviewqueue.lib.jsontext import Json, JsonObject, digest, same
from reviewqueue.questions.dialects import free
from reviewqueue.questions.form import DialectInput, Form
from reviewqueue.questions.model import Kind, RawQuestion
from reviewqueue.questions.rules.definition import (
    NAME_LENGTH,
    Fields,
    InvalidRule,
    Rule,
    parse_rule,
)
from reviewqueue.questions.rules.dialect import rule_form
from reviewqueue.questions.rules.expression import literal

KEY_LENGTH = 100
MAX_SHOWN = 50

_AS_IN_A_RULE = ("name", "title", "description", "action", "args", "choices")
_KEYS = (*_AS_IN_A_RULE, "key", "value", "show", "write", "as_node", "then")
_IN_SCHEMA = "x-waiting-stage"


class Then(StrEnum):
    """What follows the write."""

    NOTHING = "nothing"
    RUN = "run"  # From the graph's start, with empty input.
    CONTINUE = "continue"  # Along the edges that leave the node which ran last.


@dataclass(frozen=True)
class WaitingStage:
    definition: JsonObject
    key: str
    value: Json
    show: tuple[str, ...]
    write: str
    as_node: str
    then: Then
    rule: Rule

    @property
    def id(self) -> str:
        return digest([self.key, self.value])[:12]

    def is_in(self, state: JsonObject) -> bool:
        return same(state.get(self.key), self.value)

    def ask(self, state: JsonObject) -> RawQuestion:
        """The question carries its stage, so an answer never meets a later definition."""
        shown = {key: state.get(key) for key in self.show}
        return RawQuestion(shown, {_IN_SCHEMA: self.definition}, kind=Kind.STAGE)


def parse_stage(definition: Json) -> WaitingStage:
    """Raises InvalidRule."""
    if not isinstance(definition, dict):
        raise InvalidRule("A stage must be a JSON object.")
    fields = Fields(definition, "", _KEYS)
    name, value = fields.line("name", NAME_LENGTH), definition.get("value")
    if not isinstance(value, int):
        value = fields.line("value", KEY_LENGTH)
    plain: JsonObject = {"title": literal(name), "action": literal(name), "args": "payload"}
    given = {key: definition[key] for key in _AS_IN_A_RULE if definition.get(key) is not None}
    return WaitingStage(
        definition=definition,
        key=fields.line("key", KEY_LENGTH),
        value=value,
        show=fields.lines("show", MAX_SHOWN, KEY_LENGTH),
        write=fields.line("write", KEY_LENGTH),
        as_node=fields.line("as_node", KEY_LENGTH, default=""),
        then=fields.word("then", tuple(Then), Then.NOTHING),
        rule=parse_rule({"when": "true", "description": "''"} | plain | given),
    )


def stage_of(asked: RawQuestion) -> WaitingStage | None:
    if asked.kind != Kind.STAGE or not isinstance(asked.response_schema, dict):
        return None
    return parse_stage(asked.response_schema[_IN_SCHEMA])


def stage_form(stage: WaitingStage, payload: Json) -> Form:
    seen = DialectInput(payload, None, "", send_strings=False)
    try:
        form = rule_form(stage.rule, seen)
    except InvalidRule as error:
        return free.read(seen, f"The stage “{stage.rule.name}” cannot be used here. {error}")
    return replace(form, question=replace(form.question, dialect="stage", rule=""))
