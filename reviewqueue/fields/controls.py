"""Fields that are one control: text, a number, a date, JSON, or a pick among options."""

import json
import re
from abc import abstractmethod
from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import date

from django.utils.safestring import SafeString

from reviewqueue.display import visible
from reviewqueue.display.remote_images import slot_for_value
from reviewqueue.fields.field import Field, Slot
from reviewqueue.fields.numbers import exact_float, read_number
from reviewqueue.fields.pickers import Picker, picker_for
from reviewqueue.fields.shapes import Option, is_same
from reviewqueue.fields.text import (
    MAX_EDITABLE,
    Unreadable,
    invisible_characters,
    json_text,
    plain_newlines,
    with_line_endings_of,
)
from reviewqueue.lib import jsontext
from reviewqueue.lib.jsontext import Json
from reviewqueue.questions.model import Missing

_FORMAT_EXAMPLES = {"date": "2030-01-31", "date-time": "2030-01-31T09:30:00Z", "time": "09:30:00Z"}
_ONE_LINE_FORMATS = {*_FORMAT_EXAMPLES, "duration", "email", "hostname", "uri", "uuid"}
_LOOKS_TYPED = re.compile(r"-?[0-9]+(\.[0-9]+)?|true|false|null")
_COLUMNS = 60  # A guess, for browsers that cannot size a field to its content.


class TypedField(Field):
    """A box to type in."""

    template = "fields/typed.html"
    kind: str
    input_type = "text"
    multiline = False
    picker: Picker | None = None
    needed: str

    def __init__(self, slot: Slot) -> None:
        super().__init__(slot)
        original = slot.original
        blank = isinstance(original, Missing) or (original is None and slot.nullable)
        self.original_text = "" if blank or isinstance(original, Missing) else self.write(original)
        self.text = self.original_text
        if len(self.text) > MAX_EDITABLE:
            self.template, self.is_group = "fields/kept.html", True

    @abstractmethod
    def write(self, value: Json) -> str: ...

    @abstractmethod
    def parse(self, text: str) -> Json: ...

    def read(self, posted: Mapping[str, str]) -> None:
        self.text = plain_newlines(posted.get(self.name, self.original_text))
        self.touched = self.text != self.original_text
        if self.touched:
            try:
                self.value = self._when_blank() if self.is_blank else self.parse(self.text)
            except Unreadable as error:
                self.value = Missing.VALUE
                self.errors.append(str(error))
        elif self.value is Missing.VALUE:
            self.value = self._when_blank()

    @property
    def is_blank(self) -> bool:
        return not self.text.strip()

    def _when_blank(self) -> Json | Missing:
        slot = self.slot
        if not self.original_text and slot.original is not Missing.VALUE:
            return slot.original
        if slot.nullable and not (slot.optional and slot.original is Missing.VALUE):
            return None
        return Missing.VALUE if slot.optional else self.emptied()

    def emptied(self) -> Json | Missing:
        return Missing.VALUE

    def unanswered(self) -> str:
        return self.needed if self.value is Missing.VALUE and not self.slot.optional else ""

    @property
    def placeholder(self) -> str:
        """What an empty box stands for."""
        blank = self._when_blank()
        if blank is Missing.VALUE:
            return "Optional" if self.slot.optional else ""
        return "None" if blank is None else "Empty text"

    @property
    def takes_focus(self) -> bool:
        return True

    @property
    def rows(self) -> int:
        return sum(len(line) // _COLUMNS + 1 for line in self.text.split("\n"))


class TextField(TypedField):
    kind = "text"
    needed = "Fill this in."

    def __init__(self, slot: Slot) -> None:
        super().__init__(slot)
        # A stray Enter must not put a line break in an address or a code. Prose may have them.
        example = slot.shape.example
        sample = self.original_text or (example if isinstance(example, str) else "")
        one_word = re.fullmatch(r"\S{1,40}", sample)
        self.picker = picker_for(sample or _FORMAT_EXAMPLES.get(slot.shape.format, ""))
        one_line = (
            one_word or self.picker or (not sample and slot.shape.format in _ONE_LINE_FORMATS)
        )
        self.multiline = not one_line

    @property
    def image(self) -> SafeString:
        return SafeString(slot_for_value(self.original_text, self.label))

    def write(self, value: Json) -> str:
        return plain_newlines(str(value))

    def parse(self, text: str) -> Json:
        original = self.slot.original
        return with_line_endings_of(original if isinstance(original, str) else "", text)

    def read(self, posted: Mapping[str, str]) -> None:
        super().read(posted)
        self.multiline = self.multiline or "\n" in self.text
        if hidden := invisible_characters(self.text):
            codes = ", ".join(f"U+{ord(character):04X}" for character in hidden[:5])
            more = " and more" if len(hidden) > 5 else ""
            self.notes.append(f"This text holds invisible characters: {codes}{more}.")

    @property
    def is_blank(self) -> bool:
        return not self.text

    def emptied(self) -> Json | Missing:
        return "" if self.original_text else Missing.VALUE

    @property
    def placeholder(self) -> str:
        example = _FORMAT_EXAMPLES.get(self.slot.shape.format)
        parts = super().placeholder, f"Written like {example}" if example else ""
        return ". ".join(filter(None, parts))

    @property
    def unit(self) -> str:
        """Said where the text would pass for another type."""
        return "text" if _LOOKS_TYPED.fullmatch(self.text) else ""


class NumberField(TypedField):
    kind = "number"
    needed = "Enter a number."

    def write(self, value: Json) -> str:
        return jsontext.dump(value)

    def parse(self, text: str) -> Json:
        shape = self.slot.shape
        decimal = isinstance(self.slot.original, float) or isinstance(shape.example, float)
        whole = shape.type == "integer"
        return read_number(text, whole=whole, decimal=decimal, replacing=self.original_text)

    @property
    def unit(self) -> str:
        return "whole number" if self.slot.shape.type == "integer" else "number"


class DateField(TypedField):
    kind = "date"
    needed = "Choose a date."

    def __init__(self, slot: Slot) -> None:
        super().__init__(slot)
        # A date picker posts a half-typed date, or 31 February, as blank. Here blank is an answer.
        self.input_type = "text" if slot.optional or slot.nullable else "date"
        if self.input_type == "text":
            self.picker = picker_for(_FORMAT_EXAMPLES["date"])

    @staticmethod
    def holds(text: str) -> bool:
        try:
            return date.fromisoformat(text).isoformat() == text
        except ValueError:
            return False

    def write(self, value: Json) -> str:
        return str(value)

    def parse(self, text: str) -> Json:
        if not self.holds(text.strip()):
            raise Unreadable("Enter a date as year, month and day, such as 2030-01-31.")
        return text.strip()

    @property
    def unit(self) -> str:
        return "" if self.input_type == "date" else f"like {_FORMAT_EXAMPLES['date']}"


class JsonField(TypedField):
    """For whatever no other field can hold."""

    kind = "json"
    multiline = True
    needed = "Enter a value as JSON."
    unit = "JSON"
    _CONTAINERS = {
        "object": (dict, "This must be a JSON object, between { and }."),
        "array": (list, "This must be a JSON list, between [ and ]."),
        "string": (str, "This must be JSON text, between double quotes."),
    }

    def write(self, value: Json) -> str:
        return json_text(value)

    def parse(self, text: str) -> Json:
        try:
            value = jsontext.parse(text)
        except jsontext.BadJson as error:
            raise Unreadable(str(error)) from None
        json.loads(text, parse_float=exact_float)  # Raises where a decimal would be rounded.
        kind, message = self._CONTAINERS.get(self.slot.shape.type, (object, ""))
        if not isinstance(value, kind) and not (value is None and self.slot.nullable):
            raise Unreadable(message)
        return value


class PickField(Field):
    """One of a few values, posted by position."""

    def __init__(self, slot: Slot, options: Sequence[Option]) -> None:
        super().__init__(slot)
        self.options = list(options)
        extras: list[Json | Missing] = [None] if slot.nullable else []
        if slot.original is not Missing.VALUE and not self._position(slot.original):
            extras.insert(0, slot.original)
            if not (slot.original is None and slot.nullable):
                self.notes.append("The original value is not one of those that the agent lists.")
        for extra in [*extras, *([Missing.VALUE] if slot.optional else [])]:
            if not self._position(extra):
                self.options.append(Option(extra))
        self.labels = option_labels(self.options)
        self.original_text = self.text = self._position(slot.original)
        # A constant is no choice, except "true": ticking that is someone's consent.
        self.is_fixed = len(self.options) == 1 and (
            bool(self.text) or self.options[0].value is not True
        )
        if self.is_fixed and not self.text:
            self.value = self.options[0].value
        few = len(self.options) <= 4 and sum(map(len, self.labels)) <= 48
        self.is_group = few or self.is_fixed
        control = "fixed" if self.is_fixed else "radios" if few else "select"
        self.template = f"fields/{control}.html"

    def _position(self, value: Json | Missing) -> str:
        found = (place for place, each in enumerate(self.options) if is_same(each.value, value))
        return str(next(found, ""))

    @property
    def choices(self) -> list[tuple[str, str]]:
        return [(str(place), label) for place, label in enumerate(self.labels)]

    def read(self, posted: Mapping[str, str]) -> None:
        self.text = posted.get(self.name, self.original_text)
        self.touched = self.text != self.original_text
        if not self.touched:
            return
        if self.text in dict(self.choices):
            self.value = self.options[int(self.text)].value
        else:
            self.value = Missing.VALUE
            self.errors.append("Choose one of the options shown.")

    def unanswered(self) -> str:
        if self.value is not Missing.VALUE or self.slot.optional:
            return ""
        return f"Choose {' or '.join(self.labels)}." if len(self.labels) <= 2 else "Choose one."

    @property
    def takes_focus(self) -> bool:
        return not self.is_fixed


def option_labels(options: Sequence[Option]) -> list[str]:
    """Plain words where they tell the options apart, and exact values where they would not."""
    plain = [option.title or _plain(option.value) for option in options]
    uses = Counter(plain)
    return [
        visible(label if uses[label] == 1 else _exact(option.value))
        for option, label in zip(options, plain, strict=True)
    ]


def _plain(value: Json | Missing) -> str:
    if isinstance(value, bool):
        return "Yes" if value else "No"
    if isinstance(value, str) and value and value == " ".join(value.split()):
        return _exact(value) if _LOOKS_TYPED.fullmatch(value) else value
    return "None" if value is None else _exact(value)


def _exact(value: Json | Missing) -> str:
    return "Leave out" if isinstance(value, Missing) else json.dumps(value, ensure_ascii=False)
