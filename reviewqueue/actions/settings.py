"""What an admin has chosen for an action: its view, the roles of its arguments, its headline."""

import json
import re
from dataclasses import dataclass
from functools import lru_cache

from reviewqueue.actions.binding import ActionMapping
from reviewqueue.actions.telling import quoted
from reviewqueue.actions.views import VIEWS
from reviewqueue.lib.errors import Invalid
from reviewqueue.lib.jsontext import Json, JsonObject
from reviewqueue.questions.wording import shown

LONGEST_NAME, LONGEST_TEMPLATE = 100, 200

_PLACE = re.compile(r"\{([^{}]+)\}")


@dataclass(frozen=True)
class ActionSetting(ActionMapping):
    """A blank view or headline leaves that to the inbox."""

    headline: str = ""  # Such as "Refund {amount} to {customer.name}".

    def to_json(self) -> JsonObject:
        return {
            "action": self.action,
            "view": self.view,
            "arguments": dict(self.arguments),
            "headline": self.headline,
        }

    def filled_in(self, args: JsonObject) -> tuple[str, bool] | None:
        """Its headline, with whether that quotes every argument. None if it does not fit."""
        if not self.headline or self.missing_from(args):
            return None
        values = {name: quoted(_at(args, name)[0]) for name in _PLACE.findall(self.headline)}
        whole = {name for name, (_, is_whole) in values.items() if is_whole}
        return _PLACE.sub(lambda place: values[place[1]][0], self.headline), args.keys() <= whole

    def missing_from(self, args: JsonObject) -> list[str]:
        """The names in its headline that these arguments lack."""
        return [name for name in _PLACE.findall(self.headline) if not _at(args, name)]

    def check(self) -> None:
        for name in (self.action, *self.arguments.values()):
            if not is_name(name):
                raise Invalid(
                    f"{shown(name)} cannot name an action or an argument. "
                    f"A name has 1 to {LONGEST_NAME} printable characters."
                )
        if not (self.view or self.headline):
            raise Invalid("Choose a view or write a headline.", "view")
        self._check_view()
        if len(self.headline) > LONGEST_TEMPLATE or not self.headline.isprintable():
            message = f"A headline is one line of up to {LONGEST_TEMPLATE} printable characters."
            raise Invalid(message, "headline")
        if re.search("[{}]", _PLACE.sub("", self.headline)):
            message = "The headline has a stray brace. Write an argument's name as in {amount}."
            raise Invalid(message, "headline")

    def _check_view(self) -> None:
        if self.view and self.view not in VIEWS:
            message = f"There is no view {shown(self.view)}. The views are {', '.join(VIEWS)}."
            raise Invalid(message, "view")
        roles = {role.id: role for role in VIEWS[self.view].roles} if self.view else {}
        if unknown := sorted(self.arguments.keys() - roles.keys()):
            known = f"Its roles are {', '.join(roles)}." if roles else "Choose a view first."
            raise Invalid(f"The view has no role {shown(unknown[0])}. {known}", "arguments")
        for role in roles.values():
            if role.required and role.id not in self.arguments:
                raise Invalid(f"Choose the argument for “{role.label}” ({role.id}).", "arguments")
        if roles and not self.arguments:
            raise Invalid("Choose the arguments that the view shows.", "arguments")
        names = list(self.arguments.values())
        if twice := [name for name in names if names.count(name) > 1]:
            raise Invalid(f"The argument {shown(twice[0])} can fill only one role.", "arguments")


def is_name(text: str) -> bool:
    return 0 < len(text) <= LONGEST_NAME and text.isprintable()


@lru_cache(maxsize=256)
def parse_settings(stored: str) -> tuple[ActionSetting, ...]:
    return tuple(ActionSetting(**each) for each in json.loads(stored or "[]"))


def _at(args: JsonObject, name: str) -> list[Json]:
    """The value, if there is one. A key with a dot in it comes before a path."""
    if name in args:
        return [args[name]]
    outer, _, rest = name.partition(".")
    inner = args.get(outer)
    return _at(inner, rest) if isinstance(inner, dict) else []
