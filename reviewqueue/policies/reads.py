"""Which variables and metadata keys a condition reads."""

from collections.abc import Iterator

from reviewqueue.questions.cel import expression
from reviewqueue.questions.cel.tree import Is, Node


def variable(when: str, name: str) -> bool:
    return bool(when) and name in expression.variables(when)


def metadata_keys(when: str) -> list[str]:
    """The keys that it names. A key that it computes is not found."""
    return sorted({key for key, _ in _metadata_uses(when)})


def tested_keys(when: str) -> list[str]:
    """The metadata keys whose presence it tests, as `has(metadata.region)` does."""
    return [key for key, is_test in _metadata_uses(when) if is_test]


def _metadata_uses(when: str) -> Iterator[tuple[str, bool]]:
    if not variable(when, "metadata"):
        return
    nodes = list(expression.parse(when).walk())
    other_uses = sum(map(_is_metadata, nodes))
    for node in nodes:
        key, owner = _lookup(node)
        if key is not None and _is_metadata(owner):
            other_uses -= 1
            yield key, node.kind is Is.HAS or (node.kind, node.word) == (Is.OPERATOR, "in")
    # As in `metadata.exists(k, k == 'region')`, where any text or field may be meant as a key.
    for node in nodes if other_uses else ():
        if (key := node.word if node.kind in (Is.FIELD, Is.HAS) else _text(node)) is not None:
            yield key, True


def _lookup(node: Node) -> tuple[str | None, Node | None]:
    """The key and the map of `map.key`, `has(map.key)`, `map['key']` or `'key' in map`."""
    if node.kind in (Is.FIELD, Is.HAS):
        return node.word, node.first
    if (node.kind, node.word) == (Is.OPERATOR, "[]"):
        return _text(node.rest[0]), node.first
    if (node.kind, node.word) == (Is.OPERATOR, "in"):
        return _text(node.first), node.rest[0]
    return None, None


def _is_metadata(node: Node | None) -> bool:
    return node is not None and (node.kind, node.word) == (Is.NAME, "metadata")


def _text(node: Node | None) -> str | None:
    return node.value if node and node.kind is Is.LITERAL and isinstance(node.value, str) else None
