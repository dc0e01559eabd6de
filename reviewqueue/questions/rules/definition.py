"""A rule as an admin writes it, checked once."""

from dataclasses import dataclass
from enum import StrEnum
from typing import TypeVar

from reviewqueue.lib.jsontext import Json, JsonObject
from reviewqueue.questions.model import Asks, Tone
from reviewqueue.questions.rules import expression
from reviewqueue.questions.wording import ID_LENGTH, label_for, one_line, shown

MAX_CHOICES = 200
NAME_LENGTH = 100

_RULE_KEYS = ("name", "when", "title", "description", "action", "args", "choices")
_CHOICE_KEYS = ("id", "label", "tone", "asks", "hint", "reply", "each")
_ASKS = (Asks.NOTHING, Asks.ARGS, Asks.TEXT, Asks.OPTIONAL_TEXT)
Word = TypeVar("Word", bound=StrEnum)


class InvalidRule(Exception):
    """The message names the key at fault and the cause."""


@dataclass(frozen=True)
class Expression:
    key: str  # Where the rule holds it, such as choices[1].reply.
    source: str

    def evaluate(self, variables: JsonObject) -> Json:
        try:
            return expression.evaluate(self.source, variables)
        except expression.BadExpression as error:
            raise InvalidRule(f'"{self.key}" {error}.') from error


@dataclass(frozen=True)
class Button:
    """What a written choice and the choices made from a list have in common."""

    tone: Tone
    asks: Asks
    hint: str
    reply: Expression


@dataclass(frozen=True)
class FixedChoice:
    id: str
    label: str
    button: Button


@dataclass(frozen=True)
class ListedChoices:
    each: Expression
    id: Expression | None
    label: Expression | None
    button: Button


@dataclass(frozen=True)
class Rule:
    name: str
    definition: JsonObject
    when: Expression
    title: Expression | None
    description: Expression | None
    action: Expression | None
    args: Expression | None
    choices: tuple[FixedChoice | ListedChoices, ...]


def parse_rule(definition: Json) -> Rule:
    fields = Fields(definition, "", _RULE_KEYS)
    name, when = fields.line("name", NAME_LENGTH), fields.expression("when")
    listed = fields.source.get("choices")
    if not isinstance(listed, list) or not 0 < len(listed) <= MAX_CHOICES:
        raise InvalidRule(f'"choices" must be a list of 1 to {MAX_CHOICES} choices.')
    choices = tuple(
        _choice(Fields(each, f"choices[{at}].", _CHOICE_KEYS)) for at, each in enumerate(listed)
    )
    ids = [choice.id for choice in choices if isinstance(choice, FixedChoice)]
    if repeated := [each for each in ids if ids.count(each) > 1]:
        raise InvalidRule(f'"choices" has the id {shown(repeated[0])} twice. Each needs its own.')
    args = fields.optional_expression("args")
    if args is None and any(choice.button.asks is Asks.ARGS for choice in choices):
        raise InvalidRule('"args" is missing. A choice that asks for args needs some to edit.')
    title, description, action = map(fields.optional_expression, ("title", "description", "action"))
    return Rule(name, fields.source, when, title, description, action, args, choices)


class Fields:
    def __init__(self, source: Json, place: str, allowed: tuple[str, ...]) -> None:
        if not isinstance(source, dict):
            subject = f'"{place.rstrip(".")}"' if place else "A rule"
            raise InvalidRule(f"{subject} must be a JSON object.")
        for key in source:
            if key not in allowed:
                known = ", ".join(allowed)
                raise InvalidRule(f"{shown(place + key)} is not a known key. Use: {known}.")
        self.source, self.place = source, place

    def text(self, key: str) -> str:
        value = self.source.get(key)
        if not isinstance(value, str) or not value.strip():
            fault = "is missing" if value is None else "must be a string that is not empty"
            raise InvalidRule(f'"{self.place}{key}" {fault}.')
        return value

    def line(self, key: str, length: int, default: str | None = None) -> str:
        if default is not None and self.source.get(key) in (None, ""):
            return default
        text = " ".join(self.text(key).split())
        if text != one_line(text, length):
            limit = f"at most {length} characters, all of them visible"
            raise InvalidRule(f'"{self.place}{key}" must be {limit}.')
        return text

    def lines(self, key: str, most: int, length: int) -> tuple[str, ...]:
        listed = [] if self.source.get(key) is None else self.source[key]
        if not isinstance(listed, list) or len(listed) > most:
            raise InvalidRule(f'"{self.place}{key}" must be a list of at most {most} names.')
        named = {f"{key}[{at}]": each for at, each in enumerate(listed)}
        entries = Fields(named, self.place, tuple(named))
        return tuple(dict.fromkeys(entries.line(name, length) for name in named))

    def word(self, key: str, allowed: tuple[Word, ...], default: Word) -> Word:
        value = self.source.get(key)
        found = default if value is None else next((w for w in allowed if w == value), None)
        if found is None:
            words = ", ".join(allowed)
            raise InvalidRule(f'"{self.place}{key}" is {shown(value)}. Use one of: {words}.')
        return found

    def expression(self, key: str) -> Expression:
        source = self.text(key)
        try:
            expression.check(source)
        except expression.BadExpression as error:
            raise InvalidRule(f'"{self.place}{key}" {error}.') from None
        return Expression(self.place + key, source)

    def optional_expression(self, key: str) -> Expression | None:
        return None if self.source.get(key) is None else self.expression(key)


def _choice(fields: Fields) -> FixedChoice | ListedChoices:
    button = Button(
        fields.word("tone", tuple(Tone), Tone.NEUTRAL),
        fields.word("asks", _ASKS, Asks.NOTHING),
        fields.line("hint", 300, default=""),
        fields.expression("reply"),
    )
    if each := fields.optional_expression("each"):
        named, labelled = fields.optional_expression("id"), fields.optional_expression("label")
        return ListedChoices(each, named, labelled, button)
    word = fields.line("id", ID_LENGTH)
    return FixedChoice(word, fields.line("label", 120, default=label_for(word)), button)
