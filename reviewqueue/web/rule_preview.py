"""What a rule makes of a real item: its form, and the exact value behind each button."""

from dataclasses import dataclass

from reviewqueue.items.content import descriptions
from reviewqueue.lib.jsontext import Json, JsonObject
from reviewqueue.questions.model import Answer, Asks, Choice, InvalidAnswer, RawQuestion, Reading
from reviewqueue.questions.rules import parse_rule, try_rule

TYPED = "(what the reviewer types)"


@dataclass(frozen=True)
class Outcome:
    choice: Choice
    value: Json = None
    problem: str = ""


class RulePreview:
    def __init__(self, definition: Json, asked: RawQuestion, reviewer: str) -> None:
        """Raises InvalidRule."""
        result = try_rule(parse_rule(definition), asked)
        self.question = result.question
        self.description = descriptions(self.question)[0]
        [self.part] = self.question.parts
        self.outcomes = [self._outcome(result, choice, reviewer) for choice in self.part.choices]

    def _outcome(self, result: Reading, choice: Choice, reviewer: str) -> Outcome:
        answer = Answer(
            choice.id,
            args=_sample_edit(self.part.args) if choice.asks == Asks.ARGS else None,
            text=TYPED if choice.asks in (Asks.TEXT, Asks.OPTIONAL_TEXT) else None,
        )
        try:
            return Outcome(choice, result.resume([answer], reviewer))
        except InvalidAnswer as invalid:
            return Outcome(choice, problem=str(invalid))


def _sample_edit(args: JsonObject) -> JsonObject:
    for name, value in args.items():
        if isinstance(value, str):
            return {name: "(as the reviewer edits it)"}
    for name, value in args.items():
        if isinstance(value, bool):
            return {name: not value}
        if isinstance(value, int | float):
            return {name: value + 1}
    return dict.fromkeys(list(args)[:1], "(as the reviewer edits it)")
