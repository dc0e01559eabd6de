"""Fields made of fields: an object, a list, and a value that can take one of several forms."""

import re
from collections.abc import Callable, Mapping, Sequence

from reviewqueue.fields.field import RESHAPE, Field, Slot
from reviewqueue.lib.jsontext import Json
from reviewqueue.questions.model import Missing

# Makes the field of a row or a variant that the first page did not have. None when over the limit.
Grow = Callable[[int], Field | None]

_DAMAGED = "This part of the form came back damaged or too large. Reset it and try again."
_ROW_IDS = re.compile(r"([0-9]{1,6}(,[0-9]{1,6})*)?")


class ObjectField(Field):
    template = "fields/object.html"
    is_group = True

    def __init__(self, slot: Slot, members: dict[str, Field]) -> None:
        super().__init__(slot)
        self.members = members

    def read(self, posted: Mapping[str, str]) -> None:
        for member in self.members.values():
            member.read(posted)
        self.value = {
            key: member.value
            for key, member in self.members.items()
            if not isinstance(member.value, Missing)
        }

    def children(self) -> list[Field]:
        return list(self.members.values())

    def nearest(self, path: tuple[str | int, ...]) -> Field:
        member = self.members.get(path[0]) if path and isinstance(path[0], str) else None
        return member.nearest(path[1:]) if member else self

    @property
    def is_block(self) -> bool:
        return True


class ListField(Field):
    """Rows keep their ids when others go, so that each still knows its original value."""

    template = "fields/list.html"
    is_group = True

    def __init__(self, slot: Slot, rows: Sequence[Field], grow: Grow) -> None:
        super().__init__(slot)
        self.rows = dict(enumerate(rows))
        self._grow = grow

    def read(self, posted: Mapping[str, str]) -> None:
        first = self.rows
        state = posted.get(self.name, self.state)
        if not _ROW_IDS.fullmatch(state):
            self.errors.append(_DAMAGED)
            state = self.state
        pressed = posted.get(RESHAPE)
        ids = [int(each) for each in dict.fromkeys(state.split(",")) if each]
        added = max([len(first) - 1, *ids]) + 1
        if pressed == f"{self.name}:add":
            ids.append(added)
        self.rows = {}
        for row_id in ids:
            if pressed == f"{self.name}:remove:{row_id}":
                continue
            row = first.get(row_id) or self._grow(row_id)
            if row is None:
                self.errors.append(_DAMAGED)
                break
            self.rows[row_id] = row
            row.label = f"{self.label} {len(self.rows)}"
            row.read(posted)
        if added in self.rows:
            self.rows[added].focus()
        elif pressed and pressed.startswith(f"{self.name}:remove:"):
            self.autofocus = True
        self.touched = bool(self.errors) or list(self.rows) != list(first)
        values = (row.value for row in self.rows.values())
        self.value = [value for value in values if not isinstance(value, Missing)]

    @property
    def state(self) -> str:
        return ",".join(map(str, self.rows))

    @property
    def entries(self) -> list[tuple[int, Field, bool]]:
        """With whether each can go: the first rows of a tuple mean something by their position."""
        fixed = len(self.slot.shape.first_items)
        return [(row_id, row, row_id >= fixed) for row_id, row in self.rows.items()]

    @property
    def can_add(self) -> bool:
        limit = self.slot.shape.max_items
        return limit is None or len(self.rows) < limit

    def children(self) -> list[Field]:
        return list(self.rows.values())

    def nearest(self, path: tuple[str | int, ...]) -> Field:
        if path and isinstance(path[0], int) and 0 <= path[0] < len(self.rows):
            return self.children()[path[0]].nearest(path[1:])
        return self

    @property
    def is_block(self) -> bool:
        return any(row.is_block for row in self.rows.values())


class EmptyField(Field):
    """The variant with nothing to fill in: null, or left out."""

    template = ""

    def __init__(self, slot: Slot, value: Json | Missing) -> None:
        super().__init__(slot)
        self.value = value

    def read(self, posted: Mapping[str, str]) -> None:
        """It has no control, so no post can change it."""


class VariantField(Field):
    """Only the chosen variant is on the page, which lets a schema be recursive."""

    template = "fields/variants.html"
    is_group = True

    def __init__(
        self, slot: Slot, labels: Sequence[str], start: tuple[int, Field] | None, grow: Grow
    ) -> None:
        super().__init__(slot)
        self.choices = {str(place): label for place, label in enumerate(labels)}
        self.state = str(start[0]) if start else ""
        self.chosen = start[1] if start else None
        self._grow = grow

    def read(self, posted: Mapping[str, str]) -> None:
        target, _, place = posted.get(RESHAPE, "").rpartition(":")
        switched = target == f"{self.name}:switch"
        state = place if switched else posted.get(self.name, self.state)
        self.touched = state != self.state
        if self.touched:
            grown = self._grow(int(state)) if state in self.choices else None
            if grown:
                self.state, self.chosen = state, grown
            else:
                self.errors.append(_DAMAGED)
        if self.chosen:
            self.chosen.label = self.label
            self.chosen.read(posted)
            self.value = self.chosen.value
            if switched:
                self.focus()

    def unanswered(self) -> str:
        return "" if self.chosen else "Choose one."

    @property
    def takes_focus(self) -> bool:
        """On its switch, where there is nothing to fill in yet."""
        return not any(each.takes_focus for child in self.children() for each in child.walk())

    @property
    def focused(self) -> str:
        return (self.state or "0") if self.autofocus else ""

    def children(self) -> list[Field]:
        return [self.chosen] if self.chosen and self.chosen.template else []

    def nearest(self, path: tuple[str | int, ...]) -> Field:
        return next((child.nearest(path) for child in self.children()), self)
