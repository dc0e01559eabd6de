"""Finds the view of an action, by its name and its keys together."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

from reviewqueue.actions import frame
from reviewqueue.actions.folds import Folds
from reviewqueue.actions.hosts import is_plain
from reviewqueue.actions.limits import MAX_PARTS, Size, affordable
from reviewqueue.actions.model import Call, Headline, View, tool_name
from reviewqueue.actions.views import VIEWS
from reviewqueue.lib.jsontext import JsonObject
from reviewqueue.questions.model import Part

MAX_HEADLINE = 120


@dataclass(frozen=True)
class ActionMapping:
    """Gives a view to an action that none recognises."""

    action: str
    view: str
    arguments: Mapping[str, str]  # By role, the argument that fills it.


@dataclass(frozen=True)
class BoundView:
    view: View
    call: Call

    @cached_property
    def _headline(self) -> Headline:
        return self.view.headline(self.call)

    @property
    def headline(self) -> str:
        """Plain text on one line. Like any text of an agent's, it is shown through `display`."""
        line = " ".join(self._headline.text.split(maxsplit=MAX_HEADLINE))
        return line if len(line) <= MAX_HEADLINE else line[: MAX_HEADLINE - 1].rstrip() + "…"

    @property
    def headline_holds_all(self) -> bool:
        """Whether the headline shows every argument in full, and with no room for a misreading."""
        if self.view.is_code and not is_plain(self.headline):  # Look-alike letters need their note.
            return False
        quoted = {key for role, key in self.call.keys.items() if role in self._headline.quotes}
        return self.headline == self._headline.text and quoted == self.call.args.keys()

    @property
    def mapping(self) -> ActionMapping:
        """Gives the same view to this action with other values."""
        return ActionMapping(self.call.name, self.view.id, self.call.keys)

    @property
    def has_notes(self) -> bool:
        return bool(self.view.draw(self.call, Folds()).notes)

    def draw(self) -> frame.Framed:
        return frame.frame(self.view, self.call)

    def preview(self) -> str:
        return frame.preview(self.view, self.call)


def view_for(
    name: str, args: JsonObject, mappings: Iterable[ActionMapping] = ()
) -> BoundView | None:
    """None means the plain view."""
    bound = _recognised(name, args, mappings)
    return bound if bound and Size.of(args).fits else None


def views_for(
    parts: Sequence[Part], mappings: Sequence[ActionMapping]
) -> Iterator[BoundView | None]:
    """One for each part. Measuring is slow, so it waits until a part turns out to have a view."""
    allowed = cache(lambda: affordable([part.args for part in parts]))
    for index, part in enumerate(parts):
        bound = _recognised(part.name, part.args, mappings) if index < MAX_PARTS else None
        yield bound if bound and index in allowed() else None


def _recognised(name: str, args: JsonObject, mappings: Iterable[ActionMapping]) -> BoundView | None:
    """A mapping that fits comes before what is built in."""
    for mapping in mappings:
        view = VIEWS.get(mapping.view) if mapping.action == name else None
        if view and (bound := _bind(view, name, args, mapping.arguments)):
            return bound
    tool = tool_name(name)
    for view in VIEWS.values():
        if tool in view.names and (bound := _bind(view, name, args, _known_keys(view, args))):
            return bound
    return None


def _known_keys(view: View, args: JsonObject) -> dict[str, str]:
    """Where two arguments could fill a role, neither does: only the tool knows which it reads."""
    found = {role.id: [key for key in role.keys if key in args] for role in view.roles}
    return {role: keys[0] for role, keys in found.items() if len(keys) == 1}


def _bind(view: View, name: str, args: JsonObject, wanted: Mapping[str, str]) -> BoundView | None:
    keys = {}
    for role in view.roles:
        key = wanted.get(role.id)
        if key is not None and key in args and role.shape.fits(args[key]):
            keys[role.id] = key
        elif role.required:
            return None
    call = Call(name, args, keys)
    return BoundView(view, call) if view.accepts(call) else None
