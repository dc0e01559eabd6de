"""A JSON Schema, read into what a form needs. A broken or too costly part allows anything.

Shapes only choose fields. They do not validate, so leaving a keyword out is always safe.
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from reviewqueue.lib.jsontext import Json, JsonObject, same
from reviewqueue.questions.model import Missing
from reviewqueue.questions.schemas import referred_to

TYPES = ("string", "integer", "number", "boolean", "array", "object", "null")
MAX_MEMBERS = 500  # Options of an enum, or properties of an object.
MAX_VARIANTS = 24
MAX_NESTING = 24  # Of $ref, allOf and anyOf within one another.
MAX_WORK = 100_000
MAX_LITERAL = 4_000  # Characters of a default or an option, which a $ref can repeat many times.
MAX_WORDS = 600

# Schemas that all apply to one value. They are read only when needed, which allows recursion.
Unread = tuple[Json, ...]


@dataclass(frozen=True)
class Option:
    value: Json | Missing
    title: str = ""


@dataclass(frozen=True)
class Shape:
    type: str = ""  # Empty allows any.
    title: str = ""
    model: str = ""  # The title behind a $ref. It names a class, which many fields may share.
    description: str = ""
    format: str = ""
    default: Json | Missing = Missing.VALUE
    options: tuple[Option, ...] = ()
    variants: tuple["Shape", ...] = ()
    properties: dict[str, Unread] = field(default_factory=dict)
    required: frozenset[str] = frozenset()
    other_properties: Unread = ()
    first_items: tuple[Json, ...] = ()
    items: Unread = ()
    min_items: int = 0
    max_items: int | None = None
    example: Json | Missing = Missing.VALUE  # With no schema: the value that this was taken from.

    @property
    def allows_anything(self) -> bool:
        return not (self.type or self.options or self.variants)

    def fits(self, value: Json) -> bool:
        """Whether the field for this shape can hold the value."""
        if self.options:
            return any(is_same(option.value, value) for option in self.options)
        if self.type == "integer" and isinstance(value, float):
            return value.is_integer()
        found = type_of(value)
        return self.type in ("", found) or (self.type, found) == ("number", "integer")


def is_same(left: Json | Missing, right: Json | Missing) -> bool:
    if isinstance(left, Missing) or isinstance(right, Missing):
        return left is right
    return type(left) is type(right) and left == right and same(left, right)


def type_of(value: Json) -> str:
    kinds = (bool, "boolean"), (int, "integer"), (float, "number"), (str, "string")
    containers = (list, "array"), (dict, "object")
    return next((name for kind, name in kinds + containers if isinstance(value, kind)), "null")


def shape_of(example: Json) -> Shape:
    """The shape of values like this one. A whole number may become a decimal."""
    return Shape(type=type_of(example).replace("integer", "number"), example=example)


class Shapes:
    """Reads the parts of one schema, each once."""

    def __init__(self, root: Json) -> None:
        self._root = root
        self._known: dict[int, Shape] = {}
        self._work = MAX_WORK

    def read(self, schemas: Unread, nesting: int = 0) -> Shape:
        shape = Shape()
        for schema in schemas:
            if self._work <= 0:
                break
            shape = self._merge(shape, self._once(schema, nesting))
        return shape

    def _once(self, schema: Json, nesting: int) -> Shape:
        if not isinstance(schema, dict) or nesting > MAX_NESTING or self._work <= 0:
            return Shape()
        if id(schema) not in self._known:
            self._known[id(schema)] = Shape()  # What a $ref to itself finds.
            self._known[id(schema)] = self._combined(schema, nesting + 1)
        return self._known[id(schema)]

    def _combined(self, schema: JsonObject, nesting: int) -> Shape:
        shape = _own_keywords(schema)
        if "$ref" in schema:
            target = self._once(referred_to(schema["$ref"], self._root), nesting)
            shape = self._merge(
                shape, replace(target, title="", model=target.title or target.model)
            )
        shape = self._merge(shape, self.read(tuple(_list(schema.get("allOf"))), nesting))
        if shape.options:
            return shape
        branches = _list(schema.get("oneOf")) or _list(schema.get("anyOf"))
        choices = [self._once(branch, nesting) for branch in branches[: MAX_MEMBERS + 1]]
        if not choices or all(choice.allows_anything for choice in choices):
            listed = _list(schema.get("type"))
            choices = [Shape(type=name) for name in TYPES if name in listed]
        return self._merge(shape, self._union(choices))

    def _union(self, choices: list[Shape]) -> Shape:
        variants = [variant for choice in choices for variant in _variants(choice)]
        self._work -= sum(1 + len(variant.options) for variant in variants)
        if all(variant.options or variant.type == "null" for variant in variants):
            options = tuple(option for variant in variants for option in _options(variant))
            return Shape(options=options if len(options) <= MAX_MEMBERS else ())
        if len(variants) == 1:
            return variants[0]
        return Shape(variants=tuple(variants) if len(variants) <= MAX_VARIANTS else ())

    def _merge(self, outer: Shape, inner: Shape) -> Shape:
        self._work -= 1 + len(outer.properties) + len(inner.properties)
        self._work -= len(outer.required) + len(inner.required)
        properties = dict(outer.properties)
        for key, schemas in inner.properties.items():
            properties[key] = (properties.get(key, ()) + schemas)[:MAX_VARIANTS]
        return Shape(
            type=inner.type if outer.type in ("", "number") and inner.type else outer.type,
            title=outer.title or inner.title,
            model=outer.model or inner.model,
            description=outer.description or inner.description,
            format=outer.format or inner.format,
            default=inner.default if outer.default is Missing.VALUE else outer.default,
            options=outer.options or inner.options,
            variants=outer.variants or inner.variants,
            properties=properties,
            required=outer.required | inner.required,
            other_properties=outer.other_properties or inner.other_properties,
            first_items=outer.first_items or inner.first_items,
            items=outer.items or inner.items,
            min_items=max(outer.min_items, inner.min_items),
            max_items=inner.max_items if outer.max_items is None else outer.max_items,
        )

    def alternatives(self, shape: Shape) -> list[Shape]:
        """Each variant together with the keywords beside the union, or else the shape itself."""
        if shape.options or not shape.variants:
            return [replace(shape, title="")]  # The title is the field's, not the variant's.
        shared = replace(shape, variants=(), title="", model="", description="")
        return [
            self._merge(replace(shared, type=variant.type or shared.type), variant)
            for variant in shape.variants
        ]


def _own_keywords(schema: JsonObject) -> Shape:
    properties, items = schema.get("properties"), schema.get("items")
    if not isinstance(properties, dict) or len(properties) > MAX_MEMBERS:
        properties = {}
    first_items = _list(schema.get("prefixItems")) or _list(items)
    implied = "object" if properties else "array" if items or first_items else ""
    values = [schema["const"]] if "const" in schema else _list(schema.get("enum"))
    if len(values) > MAX_MEMBERS or not _is_small(values):
        values = []
    default = schema.get("default")
    required = _list(schema.get("required"))[:MAX_MEMBERS]
    return Shape(
        type=next((name for name in TYPES if name == schema.get("type")), implied),
        title=_words(schema.get("title")),
        description=_words(schema.get("description")),
        format=_words(schema.get("format")),
        default=default if "default" in schema and _is_small([default]) else Missing.VALUE,
        options=tuple(Option(value) for value in values),
        properties={key: (each,) for key, each in properties.items()},
        required=frozenset(key for key in required if isinstance(key, str)),
        other_properties=_unread(schema.get("additionalProperties")),
        first_items=tuple(first_items[:MAX_MEMBERS]),
        items=_unread(items),
        min_items=_count(schema.get("minItems")) or 0,
        max_items=_count(schema.get("maxItems")),
    )


def _variants(shape: Shape) -> tuple[Shape, ...]:
    return (shape,) if shape.options else shape.variants or (shape,)


def _options(variant: Shape) -> Iterator[Option]:
    options = variant.options or (Option(None),)
    for option in options:
        yield replace(option, title=option.title or (variant.title if len(options) == 1 else ""))


def _is_small(values: list[Json]) -> bool:
    return len(json.dumps(values)) <= MAX_LITERAL + 40 * len(values)


def _words(text: Json) -> str:
    if not isinstance(text, str):
        return ""
    return " ".join(text[:MAX_WORDS].split()) + ("…" if len(text) > MAX_WORDS else "")


def _list(value: Json) -> list[Json]:
    return value if isinstance(value, list) else []


def _unread(schema: Json) -> Unread:
    return (schema,) if isinstance(schema, dict) else ()


def _count(value: Json) -> int | None:
    return value if type(value) is int and value >= 0 else None
