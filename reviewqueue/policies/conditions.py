"""Rows of argument, comparison and value, written as CEL and read back from it."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

from reviewqueue.lib.errors import Invalid
from reviewqueue.lib.jsontext import Json
from reviewqueue.questions.cel import expression
from reviewqueue.questions.cel.errors import BadExpression
from reviewqueue.questions.rules.shape import member
from reviewqueue.questions.wording import shown

_NUMBER = r"-?(?:0|[1-9][0-9]{0,14})(?:\.[0-9]{1,15})?"
_STRING = r"'(?:[^'\\]|\\.)*'"
_PLAIN = rf"(?:{_STRING}|true|false|[-+.e0-9]+)"
_STEP = rf"\.(\w+)|\[({_STRING})\]"
_AND = " && "


@dataclass(frozen=True)
class Comparison:
    label: str
    template: str
    takes: str  # number, text, one or several

    def pattern(self) -> str:
        path = rf"(?P<path>graph|(?:args|metadata)(?:{_STEP})+)"
        value = rf"(?P<value>{_PLAIN}|\[{_PLAIN}(?:, {_PLAIN})*\])"
        return re.escape(self.template).replace("PATH", path).replace("VALUE", value)


# Agents often send an amount as text, which double() reads and a bare comparison does not.
COMPARISONS = {
    "more": Comparison("is more than", "double(PATH) > VALUE", "number"),
    "at_least": Comparison("is at least", "double(PATH) >= VALUE", "number"),
    "less": Comparison("is less than", "double(PATH) < VALUE", "number"),
    "at_most": Comparison("is at most", "double(PATH) <= VALUE", "number"),
    "is": Comparison("is", "PATH in VALUE", "one"),
    "is_not": Comparison("is not", "!(PATH in VALUE)", "one"),
    "among": Comparison("is one of", "PATH in VALUE", "several"),
    "not_among": Comparison("is none of", "!(PATH in VALUE)", "several"),
    "contains": Comparison("contains", "PATH.contains(VALUE)", "text"),
    "lacks": Comparison("does not contain", "!PATH.contains(VALUE)", "text"),
    "starts": Comparison("starts with", "PATH.startsWith(VALUE)", "text"),
    "ends": Comparison("ends with", "PATH.endsWith(VALUE)", "text"),
}


@dataclass(frozen=True)
class Row:
    # Dots lead into nested arguments. It can also be "graph", or "metadata." and a key.
    argument: str = ""
    comparison: str = "more"
    value: str = ""

    @property
    def is_blank(self) -> bool:
        return not (self.argument or self.value)

    def source(self) -> str:
        if self.comparison not in COMPARISONS or not all(self.argument.split(".")):
            raise Invalid("Each condition needs an argument and a comparison.", "conditions")
        # In one pass, so that an argument named VALUE stays as it is.
        filling = {"PATH": _path(self.argument), "VALUE": expression.literal(self._operand())}
        template = COMPARISONS[self.comparison].template
        return re.sub("PATH|VALUE", lambda found: filling[found[0]], template)

    def said(self) -> str:
        comparison = COMPARISONS[self.comparison]
        value = self.value if comparison.takes == "number" else f"“{self.value}”"
        return f"{self.argument} {comparison.label} {value}"

    def _operand(self) -> Json:
        comparison = COMPARISONS[self.comparison]
        subject = f"“{self.argument} {comparison.label}”"
        if comparison.takes == "number":
            if not re.fullmatch(_NUMBER, self.value):
                raise Invalid(
                    f"{subject} needs a number such as 1000 or 99.5, not {shown(self.value)}.",
                    "conditions",
                )
            return _spellings(self.value)[-1]
        if comparison.takes == "one":
            return _spellings(self.value)
        # Every text contains the empty one, so a row left half done would match everything.
        if not self.value.strip(", "):
            raise Invalid(f"{subject} needs a value.", "conditions")
        if comparison.takes == "text":
            return self.value
        listed = filter(None, (each.strip() for each in self.value.split(",")))
        return [spelling for each in listed for spelling in _spellings(each)]


def write(rows: Sequence[Row], rest: str = "") -> str:
    """All the rows must hold, and the rest, which is CEL."""
    tests = [row.source() for row in rows]
    if rest:
        # On a line of its own, the closing bracket cannot fall into a comment.
        tests.append(f"({rest}\n)" if tests else rest)
    return _AND.join(tests)


def read(when: str) -> tuple[list[Row], str]:
    """The rows and the rest from which `write` gives exactly this; failing that, all as CEL."""
    rows, left = [], when
    while row := _leading_row(left):
        rows.append(row)
        left = left.removeprefix(row.source()).removeprefix(_AND)
    rest = left[1:-2]
    try:
        if rest:
            expression.check(rest)
    except BadExpression:
        return [], when
    return (rows, rest) if rows and write(rows, rest) == when else ([], when)


def for_argument(dotted: str) -> str:
    """How a row names it. "args." comes first where it would otherwise mean something else."""
    return f"args.{dotted}" if re.match(r"graph\Z|(args|metadata)\.", dotted) else dotted


def _path(argument: str) -> str:
    if argument == "graph":
        return argument
    if argument.startswith("metadata."):  # It is flat, so a further dot is part of the key.
        return member("metadata", argument.removeprefix("metadata."))
    return reduce(member, argument.removeprefix("args.").split("."), "args")


def _argument(path: str, keys: Sequence[str]) -> str:
    if path.startswith("args"):
        return for_argument(".".join(keys))
    return ".".join(["metadata", *keys]) if keys else path


def _keys(path: str) -> list[str]:
    steps = re.findall(_STEP, path)
    return [plain or str(expression.evaluate(quoted, {})) for plain, quoted in steps]


def _leading_row(source: str) -> Row | None:
    for name, comparison in COMPARISONS.items():
        if not (found := re.match(comparison.pattern(), source)):
            continue
        try:
            keys = _keys(found["path"])
            row = Row(
                _argument(found["path"], keys),
                name,
                _typed(expression.evaluate(found["value"], {})),
            )
            if row.source() == found[0] and _fits_a_field(row):
                return row
        except (BadExpression, Invalid):
            continue
    return None


def _spellings(text: str) -> list[Json]:
    """Whoever types 5 or true means it whether the agent sends it as text or not."""
    return [text, json.loads(text)] if re.fullmatch(f"{_NUMBER}|true|false", text) else [text]


def _typed(value: Json) -> str:
    if isinstance(value, list):
        return ", ".join(each for each in value if isinstance(each, str))
    return value if isinstance(value, str) else json.dumps(value)


def _fits_a_field(row: Row) -> bool:
    return all(text.isprintable() and text == text.strip() for text in (row.argument, row.value))
