"""What a view declares, and what it is given."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import cast

from reviewqueue.actions.folds import Folds
from reviewqueue.lib.jsontext import Json, JsonObject


@dataclass(frozen=True)
class Shape:
    """The values that a role takes."""

    label: str
    fits: Callable[[Json], bool]


MAX_TEXTS = 200


def _is_texts(value: Json) -> bool:
    entries = value if isinstance(value, list) else [value]
    return 0 < len(entries) <= MAX_TEXTS and all(isinstance(each, str) for each in entries)


TEXT = Shape("text", lambda value: isinstance(value, str))
TEXTS = Shape("text, or a list of texts", _is_texts)
ANYTHING = Shape("any value", lambda value: True)


@dataclass(frozen=True)
class Role:
    """A place in a view that one argument fills."""

    id: str
    label: str
    keys: tuple[str, ...]  # What well-known tools call the argument.
    shape: Shape = TEXT
    required: bool = True


def tool_name(action: str) -> str:
    """Claude's tools put the server's name before that of an MCP tool."""
    return re.sub(r"\Amcp__.+?__", "", action)


@dataclass(frozen=True)
class Call:
    """An action whose arguments have been given their roles."""

    name: str
    args: JsonObject
    keys: Mapping[str, str]  # By role, the argument that fills it.

    @property
    def tool(self) -> str:
        return tool_name(self.name)

    def __contains__(self, role: str) -> bool:
        return role in self.keys

    def value(self, role: str) -> Json:
        return self.args[self.keys[role]]

    def text(self, role: str) -> str:
        return cast(str, self.value(role)) if role in self else ""

    def texts(self, role: str) -> list[str]:
        value = self.value(role) if role in self else []
        return cast(list[str], value if isinstance(value, list) else [value])

    def records(self, role: str) -> list[JsonObject]:
        return cast(list[JsonObject], self.value(role))


@dataclass(frozen=True)
class Headline:
    text: str
    quotes: tuple[str, ...] = ()  # The roles whose whole values are in the text.


@dataclass(frozen=True)
class Drawing:
    """Between them, the head and the body show the whole value of every role."""

    head: str  # HTML
    body: str  # HTML
    notes: Sequence[str] = ()  # Plain sentences. They state facts, and never reassure.


@dataclass(frozen=True)
class View:
    id: str
    label: str
    names: tuple[str, ...]  # The actions that it recognises, if their keys fit too.
    roles: tuple[Role, ...]
    headline: Callable[[Call], Headline]
    draw: Callable[[Call, Folds], Drawing]
    is_code: bool = True  # Its fields have a fixed-width face, and no spelling check.
    previewed: bool = False  # Whether it is drawn again under the fields while they are edited.
    # For a need that `required` cannot state, such as one role or another.
    accepts: Callable[[Call], bool] = lambda call: True
