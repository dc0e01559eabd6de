"""A waiting stage: a value in a thread's state that is a question. Its form is a rule's."""

from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Annotated, Any

from pydantic import AfterValidator, WrapValidator

from reviewqueue.lib.jsontext import Json, JsonObject, digest, same
from reviewqueue.questions.cel.expression import literal
from reviewqueue.questions.dialects import free
from reviewqueue.questions.form import DialectInput, Form
from reviewqueue.questions.model import Kind, RawQuestion
from reviewqueue.questions.parsing import WHOLE, JsonModel, list_of, written_as
from reviewqueue.questions.rules.definition import (
    InvalidRule,
    Rule,
    line,
    one_of,
    parse_rule,
    parse_written,
)
from reviewqueue.questions.rules.dialect import rule_form

KEY_LENGTH = 100
MAX_SHOWN = 50

_AS_IN_A_RULE = ("name", "title", "description", "action", "args", "choices")
_IN_SCHEMA = "x-waiting-stage"

Key = Annotated[str, line(KEY_LENGTH)]
_Value = Annotated[Key, WrapValidator(lambda it, as_key: it if isinstance(it, int) else as_key(it))]


class Then(StrEnum):
    """What follows the write."""

    NOTHING = "nothing"
    RUN = "run"  # From the graph's start, with empty input.
    CONTINUE = "continue"  # Along the edges that leave the node which ran last.


def names(most: int) -> tuple[object, ...]:
    return list_of(most, "names"), AfterValidator(lambda listed: tuple(dict.fromkeys(listed)))


def _rule(stage: JsonObject) -> Rule:
    name = literal(" ".join(str(stage.get("name")).split()))  # The rule refuses a bad one.
    plain = {"when": "true", "description": "''", "title": name, "action": name, "args": "payload"}
    given = {key: stage[key] for key in _AS_IN_A_RULE if stage.get(key) is not None}
    return parse_rule({**plain, **given})


@dataclass(frozen=True)
class WaitingStage(JsonModel):
    KEYS = (*_AS_IN_A_RULE, "key", "value", "show", "write", "as_node", "then")
    definition: Annotated[JsonObject, WHOLE, written_as(Any)]
    key: Key
    value: Annotated[Json, written_as(_Value)]
    show: Annotated[tuple[Key, ...], *names(MAX_SHOWN)]
    write: Key
    as_node: Annotated[str, line(KEY_LENGTH, optional=True)]
    then: Annotated[Then, one_of(tuple(Then), Then.NOTHING)]
    rule: Annotated[Rule, WHOLE, written_as(Any), AfterValidator(_rule)]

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
    return parse_written(WaitingStage, definition, "stage")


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
