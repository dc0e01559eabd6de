"""Names that an expression uses and that nothing defines. CEL compiles them without complaint.

This is apart from parsing, so that a stored expression keeps opening and keeps its results.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from reviewqueue.questions.cel import expression, values
from reviewqueue.questions.cel.tree import Is
from reviewqueue.questions.cel.walker import TYPES
from reviewqueue.questions.rules.definition import Expression, ListedChoices, Rule
from reviewqueue.questions.wording import one_line

_OF_A_RULE = ("payload", "node")
_OF_AN_OPTION = ("option", "index")
_OF_AN_ANSWER = ("args", "text", "reviewer")
_CONSTANTS = {"true": "true", "false": "false", "null": "null", "none": "null"}
_CALLS = {Is.FUNCTION: values.FUNCTIONS, Is.METHOD: values.METHODS}


@dataclass(frozen=True)
class UnknownName:
    key: str  # Where the definition holds the expression, such as choices[1].reply.
    name: str
    known: Sequence[str]
    is_function: bool = False

    def __str__(self) -> str:
        return self.said_of(f'"{self.key}"')

    def said_of(self, subject: str) -> str:
        name = one_line(self.name, 60)
        known = f"{', '.join(self.known[:-1])} and {self.known[-1]}"
        if self.is_function:
            return f"{subject} calls the unknown function “{name}”. Known there are {known}."
        if constant := _CONSTANTS.get(name.lower()):
            advice = f"Write {constant}, or put text in quotes: '{name}'."
        else:
            advice = f"If it is text, put it in quotes: '{name}'."
        return f"{subject} uses the unknown name “{name}”. The known names are {known}. {advice}"


def in_expression(key: str, source: str, known: Sequence[str]) -> list[UnknownName]:
    """The source is valid CEL, or blank."""
    if not source:
        return []
    tree = expression.parse(source)
    calls = dict.fromkeys((each.kind, each.word) for each in tree.walk() if each.kind in _CALLS)
    # A type's name is of use only beside type(). Elsewhere, as in `type == 'refund'`, it is a slip.
    types = TYPES if (Is.FUNCTION, "type") in calls else ()
    return [
        *(UnknownName(key, name, known) for name in tree.names if name not in (*known, *types)),
        *(
            UnknownName(key, name, _CALLS[kind], is_function=True)
            for kind, name in calls
            if name not in _CALLS[kind]
        ),
    ]


def in_rule(rule: Rule) -> list[UnknownName]:
    return [
        unknown
        for each, known in expressions(rule)
        if each
        for unknown in in_expression(each.key, each.source, known)
    ]


def expressions(rule: Rule) -> Iterator[tuple[Expression | None, tuple[str, ...]]]:
    """Each with the names that dialect.py gives it."""
    for each in (rule.when, rule.title, rule.description, rule.action, rule.args):
        yield each, _OF_A_RULE
    for choice in rule.choices:
        known: tuple[str, ...] = _OF_A_RULE
        if isinstance(choice, ListedChoices):
            yield choice.each, known
            known += _OF_AN_OPTION
            yield choice.id, known
            yield choice.label, known
        yield choice.button.reply, known + _OF_AN_ANSWER
