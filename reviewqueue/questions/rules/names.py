"""Names that an expression uses and that nothing defines. CEL compiles them without complaint.

This is apart from parsing, so that a stored expression keeps opening and keeps its results.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from reviewqueue.questions.rules import expression
from reviewqueue.questions.rules.definition import Expression, ListedChoices, Rule
from reviewqueue.questions.wording import one_line

_OF_A_RULE = ("payload", "node")
_OF_AN_OPTION = ("option", "index")
_OF_AN_ANSWER = ("args", "text", "reviewer")
_TYPES = (
    "bool", "bytes", "double", "int", "list", "map", "null_type", "optional_type", "string", "type",
    "uint",
)  # fmt: skip
_CONSTANTS = {"true": "true", "false": "false", "null": "null", "none": "null"}
_TEXT_OR_COMMENT = re.compile(
    r"""//[^\n]*|\b[bB]?[rR]('''|\"""|'|").*?\1|(?:\b[bB])?('''|\"""|'|")(?:\\.|[^\\])*?\2""", re.S
)
_MACRO = re.compile(r"\.\s*(?:all|exists|exists_one|existsOne|filter|map)\s*\(\s*(\w+)\s*,")
_NAME = re.compile(r"(?P<dot>\.\s*)?\b(?P<name>[A-Za-z_]\w*)\b(?P<call>\s*\()?")
_NAMESPACE = re.compile(r"\boptional(?=\s*\.\s*(?:of|ofNonZeroValue|none)\s*\()")


@dataclass(frozen=True)
class UnknownName:
    key: str  # Where the definition holds the expression, such as choices[1].reply.
    name: str
    known: Sequence[str]

    def __str__(self) -> str:
        return self.said_of(f'"{self.key}"')

    def said_of(self, subject: str) -> str:
        name = one_line(self.name, 60)
        known = f"{', '.join(self.known[:-1])} and {self.known[-1]}"
        if constant := _CONSTANTS.get(name.lower()):
            advice = f"Write {constant}, or put text in quotes: '{name}'."
        else:
            advice = f"If it is text, put it in quotes: '{name}'."
        return f"{subject} uses the unknown name “{name}”. The known names are {known}. {advice}"


def in_expression(key: str, source: str, known: Sequence[str]) -> list[UnknownName]:
    """The source is valid CEL, or blank."""
    if not source:
        return []
    suspects = expression.variables(source) - set(known)
    code = _NAMESPACE.sub("", _TEXT_OR_COMMENT.sub("0", source))
    # A type's name is of use only beside type(). Elsewhere, as in `type == 'refund'`, it is a slip.
    if re.search(r"\btype\s*\(", code):
        suspects -= set(_TYPES)
    free = dict.fromkeys(name for name in _unbound(code) if name in suspects)
    return [UnknownName(key, name, known) for name in free]


def in_rule(rule: Rule) -> list[UnknownName]:
    return [
        unknown
        for each, known in _expressions(rule)
        if each
        for unknown in in_expression(each.key, each.source, known)
    ]


def _expressions(rule: Rule) -> Iterator[tuple[Expression | None, tuple[str, ...]]]:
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


def _unbound(code: str) -> Iterator[str]:
    """CEL lists a macro's own variable among the rest, so its scope is found here."""
    scopes = [
        (macro[1], range(macro.start(), _end(code, macro))) for macro in _MACRO.finditer(code)
    ]
    for found in _NAME.finditer(code):
        bound = any(name == found["name"] and found.start() in scope for name, scope in scopes)
        if not (found["dot"] or found["call"] or bound):
            yield found["name"]


def _end(code: str, macro: re.Match[str]) -> int:
    depth = 1
    for at in range(macro.end(), len(code)):
        depth += {"(": 1, ")": -1}.get(code[at], 0)
        if not depth:
            return at
    return len(code)
