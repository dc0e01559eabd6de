"""A free answer, for a question that does not say what it takes."""

import json
from collections.abc import Mapping, Sequence

from django.template.loader import render_to_string
from django.utils.safestring import SafeString, mark_safe

from reviewqueue.display import visible
from reviewqueue.fields.controls import JsonField, NumberField, PickField, TextField
from reviewqueue.fields.entered import labels_of
from reviewqueue.fields.field import Field, Slot
from reviewqueue.fields.shapes import Option, Shape
from reviewqueue.lib.jsontext import Json
from reviewqueue.questions.model import Missing

_KINDS = {"text": "Text", "number": "Number", "boolean": "True or false", "json": "JSON"}
_NAMING_KEYS = "label", "title", "name"


class FreeForm:
    """The suggestions and the kinds share one radio group, so only one can be meant."""

    def __init__(
        self,
        prefix: str,
        *,
        suggestions: Sequence[Json] = (),
        posted: Mapping[str, str] | None = None,
        initial: Json | Missing = Missing.VALUE,
    ) -> None:
        self._name = f"{prefix}-kind"
        self._suggestions = {str(place): value for place, value in enumerate(suggestions)}
        self._fields = _fields(prefix, initial)
        for field in self._fields.values():
            field.read(posted or {})
        # An empty text box cannot be sent, so it is safe to start there.
        start = _kind_of(initial) or ("" if suggestions else "text")
        self._kind = (posted or {}).get(self._name, start)
        self._chosen = self._fields.get(self._kind)
        for field in self._fields.values():
            if field is not self._chosen:
                field.errors.clear()
        self._errors = self._chosen.errors if self._chosen else []
        self._bound = posted is not None
        self.changed = self._kind != start or any(f.touched for f in self._fields.values())
        self.value = self._suggestions.get(self._kind, Missing.VALUE)
        if self._chosen and not (isinstance(self._chosen, TextField) and _is_blank(self._chosen)):
            self.value = self._chosen.value

    @property
    def is_valid(self) -> bool:
        if self._bound and self.value is Missing.VALUE and not self._errors:
            unanswered = self._chosen.unanswered() if self._chosen else "Choose an answer."
            self._errors.append(unanswered or TextField.needed)
        return self.value is not Missing.VALUE and not self._errors

    def add_error(self, path: tuple[str | int, ...], message: str) -> None:
        """The answer is one field, so every path leads to it."""
        if message not in self._errors:
            self._errors.append(message)

    @property
    def html(self) -> SafeString:
        context = {
            "name": self._name,
            "kind": self._kind,
            "kinds": _KINDS,
            "fields": self._fields,
            "labels": labels_of(self._fields.values()),
            "suggestions": [
                (place, visible(_caption(value)), visible(_exact(value)))
                for place, value in self._suggestions.items()
            ],
            "errors": [] if self._chosen else [visible(error) for error in self._errors],
        }
        return mark_safe(render_to_string("fields/free.html", context))


def _kind_of(value: Json | Missing) -> str:
    kinds = {Missing: "", str: "text", bool: "boolean", int: "number", float: "number"}
    return kinds.get(type(value), "json")


def _fields(prefix: str, initial: Json | Missing) -> dict[str, Field]:
    def slot(kind: str) -> Slot:
        original = initial if kind == _kind_of(initial) else Missing.VALUE
        return Slot(f"{prefix}-{kind}", f"Answer ({_KINDS[kind]})", Shape(), original=original)

    return {
        "text": TextField(slot("text")),
        "number": NumberField(slot("number")),
        "boolean": PickField(slot("boolean"), [Option(True, "true"), Option(False, "false")]),
        "json": JsonField(slot("json")),
    }


def _is_blank(field: TextField) -> bool:
    return not field.text.strip()


def _caption(value: Json) -> str:
    names = [value.get(key) for key in _NAMING_KEYS] if isinstance(value, dict) else [value]
    return next((name for name in names if isinstance(name, str)), "")


def _exact(value: Json) -> str:
    return json.dumps(value, ensure_ascii=False)
