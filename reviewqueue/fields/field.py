"""What every field has: a place in the value, a post to read, and a row on the page."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from django.template.loader import render_to_string
from django.utils.safestring import SafeString, mark_safe

from reviewqueue.display import visible
from reviewqueue.fields.shapes import Shape
from reviewqueue.lib.jsontext import Json
from reviewqueue.questions.model import Missing

RESHAPE = "reshape"  # The name of every button that adds, removes or switches.


@dataclass(frozen=True)
class Slot:
    """A place for a value."""

    name: str  # Made of positions, never of the payload's keys.
    label: str
    shape: Shape
    original: Json | Missing = Missing.VALUE
    hint: str = ""
    optional: bool = False  # May be left out.
    nullable: bool = False
    depth: int = 0


class Field(ABC):
    template: str
    is_group = False  # Several controls under one label.

    def __init__(self, slot: Slot) -> None:
        self.slot = slot
        self.name = slot.name
        self.label = slot.label
        self.value = slot.original
        self.touched = False
        self.autofocus = False
        self.errors: list[str] = []
        self.notes: list[str] = []

    @abstractmethod
    def read(self, posted: Mapping[str, str]) -> None:
        """Set `value`, `touched` and `errors`. What was not posted is untouched."""

    def unanswered(self) -> str:
        """What to say if this needs a value and has none."""
        return ""

    def children(self) -> list["Field"]:
        return []

    def nearest(self, path: tuple[str | int, ...]) -> "Field":
        return self

    def walk(self) -> Iterator["Field"]:
        yield self
        for child in self.children():
            yield from child.walk()

    def focus(self) -> None:
        first = next((each for each in self.walk() if each.takes_focus), self)
        first.autofocus = True

    @property
    def has_original(self) -> bool:
        """Whether Reset has somewhere to go. An answer that must be given has not."""
        return self.slot.original is not Missing.VALUE or self.slot.optional

    @property
    def takes_focus(self) -> bool:
        return False

    @property
    def is_block(self) -> bool:
        """Whether it needs the whole width, below its label."""
        return False

    @property
    def described_by(self) -> str:
        parts = {"hint": self.slot.hint, "notes": self.notes, "errors": self.errors}
        return " ".join(f"{self.name}-{part}" for part, shown in parts.items() if shown)

    def html(self, *, labelled: bool = True) -> SafeString:
        context = {
            "field": self,
            "labelled": labelled,
            "label": visible(self.label),
            "hint": visible(self.slot.hint),
            "errors": [visible(error) for error in self.errors],
        }
        return mark_safe(render_to_string("fields/row.html", context))

    def bare_html(self) -> SafeString:
        """With a label that only a screen reader meets, for where the parent shows one."""
        return self.html(labelled=False)
