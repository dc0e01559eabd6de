"""A rule as an admin writes it, checked once."""

from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import AfterValidator, PlainValidator, ValidationInfo

from reviewqueue.lib.errors import Invalid
from reviewqueue.lib.jsontext import Json, JsonObject
from reviewqueue.questions.cel import expression
from reviewqueue.questions.cel.errors import BadExpression, OverBudget
from reviewqueue.questions.model import Asks, Tone
from reviewqueue.questions.parsing import WHOLE, Fault, JsonModel, Model, list_of, parse, written_as
from reviewqueue.questions.wording import ID_LENGTH, label_for, one_line, shown

MAX_CHOICES = 200
NAME_LENGTH = 100

_CHOICE_KEYS = ("id", "label", "tone", "asks", "hint", "reply", "each")
_ASKS = (Asks.NOTHING, Asks.ARGS, Asks.TEXT, Asks.OPTIONAL_TEXT)


class InvalidRule(Exception):
    """The message names the key at fault and the cause."""


class RuleOverBudget(InvalidRule):
    """Nothing is known of what the expression would have given."""


@dataclass(frozen=True)
class Expression:
    key: str  # Where the rule holds it, such as choices[1].reply.
    source: str

    def evaluate(self, variables: JsonObject, evaluator: expression.Evaluator) -> Json:
        try:
            return evaluator.evaluate(self.source, variables)
        except OverBudget as error:
            raise RuleOverBudget(f'"{self.key}" {error}.') from error
        except BadExpression as error:
            raise InvalidRule(f'"{self.key}" {error}.') from error


def parse_written(model: type[Model], given: Json, noun: str, at: str = "") -> Model:
    try:
        return parse(model, given, noun, "{path} is not a known key. Use: {known}.", at)
    except Invalid as error:
        raise InvalidRule(str(error)) from None


def valid_cel(source: str) -> str:
    try:
        if source:
            expression.check(source)
    except BadExpression as error:
        raise Fault(str(error)) from None
    return source


def line(length: int, optional: bool = False) -> PlainValidator:
    def validate(given: Json) -> str:
        text = "" if optional and given in (None, "") else " ".join(_filled(given).split())
        if text != one_line(text, length):
            raise Fault(f"must be at most {length} characters, all of them visible")
        return text

    return PlainValidator(validate)


def one_of(words: tuple[str, ...], default: str) -> PlainValidator:
    def validate(given: Json) -> str:
        if given not in (None, *words):
            raise Fault(f"is {shown(given)}. Use one of: {', '.join(words)}")
        return next((word for word in words if word == given), default)

    return PlainValidator(validate)


def _filled(text: Json) -> str:
    if not isinstance(text, str) or not text.strip():
        raise Fault("is missing" if text is None else "must be a string that is not empty")
    return text


def _expression(source: Json, info: ValidationInfo) -> Expression:
    return Expression(f"{info.context}.{info.field_name}".lstrip("."), valid_cel(_filled(source)))


def _label(label: str, info: ValidationInfo) -> str:
    return label or label_for(info.data.get("id", ""))


_Expression = Annotated[Expression, PlainValidator(_expression)]


@dataclass(frozen=True)
class Button(JsonModel):
    """What a written choice and the choices made from a list have in common."""

    KEYS = _CHOICE_KEYS
    tone: Annotated[Tone, one_of(tuple(Tone), Tone.NEUTRAL)]
    asks: Annotated[Asks, one_of(_ASKS, Asks.NOTHING)]
    hint: Annotated[str, line(300, optional=True)]
    reply: _Expression


@dataclass(frozen=True)
class FixedChoice(JsonModel):
    KEYS = _CHOICE_KEYS
    id: Annotated[str, line(ID_LENGTH)]
    label: Annotated[str, line(120, optional=True), AfterValidator(_label)]
    button: Annotated[Button, WHOLE]


@dataclass(frozen=True)
class ListedChoices(JsonModel):
    KEYS = _CHOICE_KEYS
    each: _Expression
    id: _Expression | None
    label: _Expression | None
    button: Annotated[Button, WHOLE]


def _choices(listed: list[Json]) -> tuple[FixedChoice | ListedChoices, ...]:
    choices: list[Any] = []
    for at, given in enumerate(listed):
        is_listed = isinstance(given, dict) and given.get("each") is not None
        model = ListedChoices if is_listed else FixedChoice
        choices.append(parse_written(model, given, "choice", f"choices[{at}]"))
    ids = [choice.id for choice in choices if isinstance(choice, FixedChoice)]
    if repeated := [each for each in ids if ids.count(each) > 1]:
        raise Fault(f"has the id {shown(repeated[0])} twice. Each needs its own")
    return tuple(choices)


_Choices = Annotated[Any, list_of(MAX_CHOICES, "choices", least=1), AfterValidator(_choices)]


@dataclass(frozen=True)
class Rule(JsonModel):
    KEYS = ("name", "when", "title", "description", "action", "args", "choices")
    name: Annotated[str, line(NAME_LENGTH)]
    definition: Annotated[JsonObject, WHOLE, written_as(Any)]
    when: _Expression
    title: _Expression | None
    description: _Expression | None
    action: _Expression | None
    args: _Expression | None
    choices: Annotated[tuple[FixedChoice | ListedChoices, ...], written_as(_Choices)]


def parse_rule(definition: Json) -> Rule:
    rule = parse_written(Rule, definition, "rule")
    if rule.args is None and any(choice.button.asks is Asks.ARGS for choice in rule.choices):
        raise InvalidRule('"args" is missing. A choice that asks for args needs some to edit.')
    return rule
