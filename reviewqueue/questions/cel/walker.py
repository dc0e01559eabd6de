"""Works out the value of a tree."""

from collections.abc import Iterator

from reviewqueue.questions.cel import values
from reviewqueue.questions.cel.budget import ELEMENTS, Budget
from reviewqueue.questions.cel.errors import BadExpression, OverBudget
from reviewqueue.questions.cel.scalars import Recipe, Value
from reviewqueue.questions.cel.tree import Is, Node

TYPES = (
    "bool", "bytes", "double", "int", "list", "map", "null_type", "optional_type", "string", "type",
    "uint",
)  # fmt: skip
_WORTH_KEEPING = 40  # Steps.
_FAILING = 20  # Steps for raising and catching an error.

Scope = dict[str, Value]


class Walker:
    """Caches costly results, so that work which each element or tool call repeats is done once."""

    def __init__(self) -> None:
        self.budget = Budget()
        # The keys hold ids, so the values that a result read are kept alive beside it.
        self.kept: dict[Node, dict[tuple[object, ...], tuple[Value, list[Value]]]] = {}

    def value(self, node: Node, scope: Scope) -> Value:
        """A loop goes down the first operands, since a chain can be too long for recursion."""
        budget, chain, result = self.budget, [], None
        while True:
            if node in self.kept:
                budget.spend(len(node.names) // ELEMENTS)
                if kept := self.kept[node].get(_reads(node, scope)):
                    result = kept[0]
                    break
            chain.append(node)
            if node.first is None:
                break
            node = node.first
        before = budget.left
        budget.spend(len(chain) or 1)
        for node in reversed(chain):
            if node.kind is Is.LOGIC or not isinstance(result, BadExpression):
                try:
                    result = self._step(node, result, scope)
                except OverBudget:
                    raise
                except BadExpression as error:
                    budget.spend(_FAILING)
                    result = error.with_traceback(None)
            if before - budget.left >= _WORTH_KEEPING and node.kind not in (Is.NAME, Is.LITERAL):
                budget.spend(4 + len(node.names))
                read = [scope.get(name) for name in node.names]
                self.kept.setdefault(node, {})[_reads(node, scope)] = result, read
        if isinstance(result, BadExpression):
            raise result.with_traceback(None)
        return result

    def _step(self, node: Node, first: Value, scope: Scope) -> Value:
        kind, word = node.kind, node.word
        if kind is Is.NAME:
            return scope[word] if word in scope else _type_named(word)
        if kind is Is.LITERAL:
            return node.value
        if node.makes_optionals and _copies(node, first):
            first = values.unwrapped(first, self.budget)
            return values.unwrapped(self._combine(node, first, scope), self.budget)
        return self._combine(node, first, scope)

    def _combine(self, node: Node, first: Value, scope: Scope) -> Value:
        kind, word = node.kind, node.word
        if kind is Is.FIELD:
            return values.index(first, word, self.budget)
        if kind is Is.HAS:
            return values.has(first, word, self.budget)
        if kind is Is.LOGIC:
            return self._logic(word == "||", first, node.rest[0], scope)
        if kind is Is.CONDITIONAL:
            return self.value(node.rest[0 if values.truth(first) else 1], scope)
        if kind is Is.MACRO:
            return self._macro(node, first, scope)
        operands = [first] if node.first else []
        for each in node.rest:
            operands.append(self.value(each, scope))
        if kind is Is.OPERATOR:
            return values.operator(word, operands, self.budget)
        if kind is Is.METHOD:
            return values.method(word, operands, self.budget)
        if kind is Is.FUNCTION:
            return values.function(word, operands, self.budget)
        self.budget.spend(4)  # For the memory that it takes.
        if kind is Is.LIST:
            return operands
        keys = [values.key(each, self.budget) for each in operands[::2]]
        return dict(zip(keys, operands[1::2], strict=True))

    def _logic(self, deciding: bool, left: Value, other: Node, scope: Scope) -> bool:
        """Either side can decide, even if the left one has failed."""
        if left is deciding or values.truth(self.value(other, scope)) is deciding:
            return deciding
        if isinstance(left, BadExpression):
            raise left
        return values.truth(left)

    def _macro(self, node: Node, collection: Value, outer: Scope) -> Value:
        scope = dict(outer)

        def passing(wanted: bool = True) -> Iterator[Value]:
            has_test = node.word != "map" or len(node.rest) == 2
            for element in values.elements(collection, self.budget):
                scope[node.value] = element
                if not has_test or values.truth(self.value(node.rest[0], scope)) is wanted:
                    yield element

        if node.word == "all":
            return not any(True for _ in passing(False))
        if node.word == "exists":
            return any(True for _ in passing())
        if node.word == "filter":
            return list(passing())
        if node.word == "map":
            return [self.value(node.rest[-1], scope) for _ in passing()]
        return len(list(passing())) == 1


def _copies(node: Node, first: Value) -> bool:
    """Whether the library would copy the contents of this list or map."""
    return isinstance(first, list | dict) and (
        node.kind in (Is.MACRO, Is.FIELD) or node.word == "+"
    )


def _type_named(name: str) -> Recipe:
    if name not in TYPES:
        raise values.refused(f"There is no name “{name}”")
    return Recipe(name)


def _reads(node: Node, scope: Scope) -> tuple[object, ...]:
    """Short texts, such as an action's name, count by their content, and the rest by identity."""
    read = [scope.get(name, TYPES) for name in node.names]
    return tuple(it if isinstance(it, str) and len(it) < 200 else id(it) for it in read)
