"""Chooses the field for each part of a value, within a budget.

The choice depends on the schema and the initial value alone, never on the post. So a field is the
same kind of field each time the page is drawn.
"""

from collections.abc import Callable
from dataclasses import replace

from reviewqueue.fields.controls import (
    DateField,
    JsonField,
    NumberField,
    PickField,
    TextField,
    option_labels,
)
from reviewqueue.fields.field import Field, Slot
from reviewqueue.fields.groups import EmptyField, ListField, ObjectField, VariantField
from reviewqueue.fields.shapes import Option, Shape, Shapes, shape_of
from reviewqueue.fields.text import survives_a_page
from reviewqueue.lib.jsontext import Json, JsonObject
from reviewqueue.questions.model import Missing

BUDGET = 300  # Fields for the initial value, and again for each row or variant added to it.
MAX_FIELDS = 5_000  # However much is added.
MAX_DEPTH = 6
MAX_BLANK_ROWS = 10

_YES_NO = Option(True), Option(False)
_LEFT_OUT = Shape(type="absent")
_TYPE_LABELS = {
    "absent": "Leave out",
    "null": "None",
    "string": "Text",
    "integer": "Whole number",
    "number": "Number",
    "boolean": "Yes or no",
    "array": "List",
    "object": "Details",
    "": "JSON",
}
_TEXT = Shape(type="string")
_ANY = [Shape(type="null"), _TEXT, Shape(type="number"), Shape(type="boolean"), Shape(type="")]


def lay_out(name: str, schema: Json, initial: Json | Missing) -> Field:
    shapes = Shapes(schema)
    shape = shapes.read((schema,))
    original = shape.default if initial is Missing.VALUE else initial
    # An object's own description is the docstring of a class or a tool, not help with a field.
    hint = "" if shape.type == "object" else shape.description
    return _Layout(shapes).field(Slot(name, shape.title or "Value", shape, original, hint))


class _Layout:
    def __init__(self, shapes: Shapes) -> None:
        self._shapes = shapes
        self._budget = BUDGET
        self._made = 0

    def field(self, slot: Slot) -> Field:
        self._made += 1
        shape, original = slot.shape, slot.original
        if shape.options and not isinstance(original, dict | list):
            return self._single(slot)
        if not shape.allows_anything:
            alternatives = self._shapes.alternatives(shape)
        elif original is None or isinstance(original, Missing):
            # Nothing says which type is meant, so the reviewer does.
            return self._variants(slot, [*([_LEFT_OUT] if slot.optional else []), *_ANY])
        else:
            alternatives = [shape_of(original)]
        if not isinstance(original, Missing) and not any(a.fits(original) for a in alternatives):
            alternatives.append(shape_of(original))
        filled = [each for each in alternatives if each.type != "null"]
        nullable = len(filled) < len(alternatives)
        if len(filled) == 1:
            # An empty box can stand for null or for nothing. A group has no such box.
            is_group = filled[0].type in ("object", "array") and not filled[0].options
            if not is_group or not (nullable or slot.optional):
                return self._single(replace(slot, shape=filled[0], nullable=nullable))
        return self._variants(slot, [*([_LEFT_OUT] if slot.optional else []), *alternatives])

    def _single(self, slot: Slot) -> Field:
        shape, original = slot.shape, slot.original
        if shape.options or shape.type == "boolean":
            self._budget -= len(shape.options) // 25
            if self._budget >= -BUDGET or not shape.options:
                return PickField(slot, shape.options or _YES_NO)
        elif shape.type in ("integer", "number"):
            return NumberField(slot)
        elif shape.type == "string":
            text = original if isinstance(original, str) else None
            if shape.format == "date" and (text is None or DateField.holds(text)):
                return DateField(slot)
            if survives_a_page(text or ""):
                return TextField(slot)
        elif shape.type in ("null", "absent"):
            return EmptyField(slot, None if shape.type == "null" else Missing.VALUE)
        elif shape.type == "object":
            return self._object(slot)
        elif shape.type == "array":
            return self._list(slot)
        return JsonField(slot)

    def _object(self, slot: Slot) -> Field:
        shape = slot.shape
        is_new = not isinstance(slot.original, dict)
        present: JsonObject = slot.original if isinstance(slot.original, dict) else {}
        example = shape.example if is_new and isinstance(shape.example, dict) else {}
        keys = list({**present, **shape.properties, **example})
        if not keys or not self._afford(slot, len(keys)):
            return JsonField(slot if keys or not is_new else replace(slot, original={}))
        members = {}
        for place, key in enumerate(keys):
            member = self._shapes.read(shape.properties.get(key, shape.other_properties))
            if key in example:
                member = _like(example[key])
            needed = is_new and (key in shape.required or key in example)
            members[key] = self.field(
                Slot(
                    name=f"{slot.name}-{place}",
                    label=(member.title if key in shape.properties else "") or _key_label(key),
                    shape=member,
                    original=member.default if is_new else present.get(key, Missing.VALUE),
                    hint=member.description,
                    optional=not (needed or key in present or _is_implied(member, is_new)),
                    depth=slot.depth + 1,
                )
            )
        return ObjectField(slot, members)

    def _list(self, slot: Slot) -> Field:
        shape = slot.shape
        present = slot.original if isinstance(slot.original, list) else []
        count = len(present)
        if slot.original is Missing.VALUE:
            count = min(max(shape.min_items, len(shape.first_items)), MAX_BLANK_ROWS)
        # All or nothing: a list that turns to JSON halfway down is harder to read than either.
        if _size(present) > max(self._budget, 0) or not self._afford(slot, count):
            return JsonField(slot)
        examples = present or (shape.example if isinstance(shape.example, list) else [])

        def row(row_id: int) -> Field:
            item = self._shapes.read(shape.first_items[row_id : row_id + 1] or shape.items)
            is_new = row_id >= len(present)
            if is_new and item.allows_anything and examples:
                item = _like(examples[-1])
            original = item.default if is_new else present[row_id]
            name = f"{slot.name}-{row_id}"
            place = Slot(name, slot.label, item, original, depth=slot.depth + 1)
            if is_new and item.allows_anything and original is Missing.VALUE:
                # Whoever presses Add goes on to type. The other kinds are beside the box.
                self._made += 1
                return self._variants(place, _ANY, _ANY.index(_TEXT))
            return self.field(place)

        return ListField(slot, [row(row_id) for row_id in range(count)], self._later(row))

    def _variants(self, slot: Slot, alternatives: list[Shape], start: int | None = None) -> Field:
        tags = self._tags(alternatives)
        if start is None:
            start = self._best_fit(slot.original, alternatives, tags)

        def variant(place: int) -> Field:
            shape = alternatives[place]
            original = slot.original if place == start else Missing.VALUE
            if place in tags:
                shape = replace(shape, required=shape.required | {tags[place][0]})
            name = f"{slot.name}-{place}"
            hint = shape.description if shape.description != slot.hint else ""
            return self._single(Slot(name, slot.label, shape, original, hint, depth=slot.depth))

        labels = option_labels(
            [
                Option(tags[p][1] if p in tags else _kind_label(a))
                for p, a in enumerate(alternatives)
            ]
        )
        labels = [f"{x} ({p + 1})" if labels.count(x) > 1 else x for p, x in enumerate(labels)]
        first = None if start is None else (start, variant(start))
        return VariantField(slot, labels, first, self._later(variant))

    def _tags(self, alternatives: list[Shape]) -> dict[int, tuple[str, Json]]:
        """By position: the key and the constant that tell each object of a union from the rest."""
        objects = {place: each for place, each in enumerate(alternatives) if each.properties}
        if len(objects) < 2:
            return {}
        for key in next(iter(objects.values())).properties:
            tags: dict[int, tuple[str, Json]] = {}
            for place, each in objects.items():
                options = self._shapes.read(each.properties.get(key, ())).options
                value = options[0].value if len(options) == 1 else Missing.VALUE
                if isinstance(value, Missing) or (key, value) in tags.values():
                    break
                tags[place] = key, value
            else:
                return tags
        return {}

    @staticmethod
    def _best_fit(
        value: Json | Missing, alternatives: list[Shape], tags: dict[int, tuple[str, Json]]
    ) -> int | None:
        if isinstance(value, Missing):
            return 0 if alternatives[0] is _LEFT_OUT else None
        present = value if isinstance(value, dict) else {}

        def likeness(place: int) -> tuple[bool, bool, int]:
            shape = alternatives[place]
            tagged = place in tags and present.get(tags[place][0], Missing.VALUE) == tags[place][1]
            known = sum(key in present for key in shape.properties)
            return tagged, all(key in present for key in shape.required), known

        return max((p for p, a in enumerate(alternatives) if a.fits(value)), key=likeness)

    def _afford(self, slot: Slot, fields: int) -> bool:
        if slot.depth >= MAX_DEPTH or fields > max(self._budget, 0):
            return False
        self._budget -= fields
        return True

    def _later(self, make: Callable[[int], Field]) -> Callable[[int], Field | None]:
        def grow(place: int) -> Field | None:
            self._budget = BUDGET
            return make(place) if self._made < MAX_FIELDS else None

        return grow


def _like(example: Json) -> Shape:
    return Shape(default=None) if example is None else shape_of(example)


def _is_implied(member: Shape, is_new: bool) -> bool:
    """A pre-filled default is shown as the value, with no second way to say the same."""
    return is_new and member.default is not Missing.VALUE


def _key_label(key: str) -> str:
    return key if key and key == " ".join(key.split()) else option_labels([Option(key)])[0]


def _kind_label(shape: Shape) -> str:
    if shape.title or shape.model:
        return shape.title or shape.model
    if shape.options:
        return option_labels(shape.options)[0] if len(shape.options) == 1 else "One of a list"
    return "Date" if shape.format == "date" else _TYPE_LABELS[shape.type]


def _size(values: list[Json]) -> int:
    """How many fields these take, counted no further than the budget."""
    found = values[: BUDGET + 1]
    for value in found:
        if len(found) > BUDGET:
            break
        if isinstance(value, dict | list):
            found.extend(value.values() if isinstance(value, dict) else value)
    return len(found)
