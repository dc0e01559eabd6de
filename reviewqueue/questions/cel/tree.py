"""An expression as a tree. The CEL library has accepted the source, but gives no tree of it."""

import re
from collections.abc import Iterator
from enum import Enum, auto

from reviewqueue.questions.cel import scalars
from reviewqueue.questions.cel.scalars import Value

_TOKEN = re.compile(
    r"""//[^\n]*|(?P<text>[bB]?[rR]('''|\"""|'|").*?\2|[bB]?('''|\"""|'|")(?:\\.|[^\\])*?\3)"""
    r"|(?P<unsigned>(?:0x[0-9a-fA-F]+|\d+)[uU])"
    r"|(?P<number>0x[0-9a-fA-F]+|(?:\d*\.\d+|\d+)(?:[eE][-+]?\d+)?)"
    r"|(?P<constant>(?:true|false|null)\b)|(?P<word>\w+)|(?P<sign>[=!<>]=|&&|\|\||\S)",
    re.S,
)
_LEVELS = ("||", "&&", "== != < <= > >= in", "+ -", "* / %")
_PRECEDENCE = {sign: level for level, signs in enumerate(_LEVELS) for sign in signs.split()}
_MACROS = {
    ("map", 3),
    *((n, 2) for n in ("all", "exists", "exists_one", "existsOne", "filter", "map")),
}
_OF_OPTIONAL = ("of", "ofNonZeroValue", "none")


class Is(Enum):
    LITERAL = auto()
    NAME = auto()
    LIST = auto()
    MAP = auto()  # Its operands are keys and values in turn.
    FIELD = auto()
    HAS = auto()
    OPERATOR = auto()
    LOGIC = auto()
    CONDITIONAL = auto()
    FUNCTION = auto()
    METHOD = auto()
    MACRO = auto()


class Node:
    __slots__ = ("first", "kind", "makes_optionals", "names", "rest", "value", "word")

    def __init__(self, kind: Is, word: str = "", *operands: "Node", value: Value = None) -> None:
        self.kind, self.word = kind, word
        self.value = value  # A literal's, or the name of a macro's variable.
        self.first, self.rest = operands[0] if operands else None, operands[1:]
        names = [word] if kind is Is.NAME else list(self.first.names if self.first else ())
        names += (name for each in self.rest for name in each.names if name != value)
        self.names: tuple[str, ...] = tuple(dict.fromkeys(names))  # The variables that it reads.
        self.makes_optionals: bool = word.startswith("optional.") or any(
            each.makes_optionals for each in operands
        )

    def walk(self) -> Iterator["Node"]:
        waiting = [self]
        while waiting:
            yield (node := waiting.pop())
            waiting += [*reversed(node.rest), node.first] if node.first else []


def parse(source: str) -> Node:
    return _Parser(source).expression()


class _Parser:
    def __init__(self, source: str) -> None:
        found = [(each.lastgroup, each[0]) for each in _TOKEN.finditer(source) if each.lastgroup]
        self.tokens = [("end", ""), ("end", ""), *reversed(found)]

    def take(self, text: str) -> bool:
        if taken := self.tokens[-1][1] == text:
            self.tokens.pop()
        return taken

    def expression(self) -> Node:
        node = self.binary(0)
        if not self.take("?"):
            return node
        then = self.binary(0)
        self.take(":")
        return Node(Is.CONDITIONAL, "?", node, then, self.expression())

    def binary(self, least: int) -> Node:
        node = self.unary()
        while (level := _PRECEDENCE.get(self.tokens[-1][1], -1)) >= least:
            sign = self.tokens.pop()[1]
            kind = Is.LOGIC if sign in ("||", "&&") else Is.OPERATOR
            node = Node(kind, sign, node, self.binary(level + 1))
        return node

    def unary(self) -> Node:
        signs = []
        while self.tokens[-1][1] == "!" or (
            self.tokens[-1][1] == "-" and self.tokens[-2][0] != "number"
        ):
            signs.append(self.tokens.pop()[1])
        node = self.primary()
        while self.tokens[-1][1] in (".", "[", "{"):
            node = self.member(node)
        return Node(Is.OPERATOR, signs[0], node) if len(signs) % 2 else node

    def member(self, node: Node) -> Node:
        if self.take("["):
            return Node(Is.OPERATOR, "[]", node, *self.listed("]"))
        if self.take("{"):  # A protobuf message, of which there are none.
            return Node(Is.FUNCTION, f"{node.word}{{}}", *self.listed("}")[1::2])
        self.take(".")
        word = self.tokens.pop()[1]
        if not self.take("("):
            return Node(Is.FIELD, word, node)
        given = self.listed(")")
        if (word, len(given)) in _MACROS:
            return Node(Is.MACRO, word, node, *given[1:], value=given[0].word)
        if (node.kind, node.word) == (Is.NAME, "optional") and word in _OF_OPTIONAL:
            return Node(Is.FUNCTION, f"optional.{word}", *given)
        return Node(Is.METHOD, word, node, *given)

    def primary(self) -> Node:
        kind, text = self.tokens.pop()
        if text == "(":
            return self.listed(")")[0]
        if text == "[":
            return Node(Is.LIST, "", *self.listed("]"))
        if text == "{":
            return Node(Is.MAP, "", *self.listed("}"))
        if text in ("-", "."):
            kind, following = self.tokens.pop()
            text += following
        if kind != "word":
            return Node(Is.LITERAL, value=scalars.constant(text))
        if not self.take("("):
            return Node(Is.NAME, text)
        given = self.listed(")")
        if text == "has" and len(given) == 1 and given[0].first:
            return Node(Is.HAS, given[0].word, given[0].first)
        return Node(Is.FUNCTION, text, *given)

    def listed(self, end: str) -> list[Node]:
        nodes = []
        while not self.take(end):
            if not (self.take(",") or self.take(":")):
                nodes.append(self.expression())
        return nodes
