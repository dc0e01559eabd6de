"""The form that gives an action its view and headline, and their preview on real items."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from reviewqueue.actions import VIEWS, Role, View, view_for
from reviewqueue.actions.settings import ActionSetting, is_name
from reviewqueue.core.masks import masks_of
from reviewqueue.inboxes import action_views
from reviewqueue.items.action_views import StoredView
from reviewqueue.items.content import descriptions, shown_question
from reviewqueue.items.headlines import headline_of
from reviewqueue.lib.errors import Invalid
from reviewqueue.lib.jsontext import JsonObject
from reviewqueue.models import Inbox, Item
from reviewqueue.policies import updating
from reviewqueue.questions.model import Question
from reviewqueue.web.arguments import Arguments
from reviewqueue.web.read_only import ReadOnly

SAMPLES, MOST_OFFERED = 5, 100


@dataclass(frozen=True)
class Sample:
    """An item's masked question, with only the part that asks about the action."""

    item: Item
    question: Question

    @property
    def args(self) -> JsonObject:
        return self.question.parts[0].args


@dataclass(frozen=True)
class RoleField:
    role: Role
    name: str
    options: list[str]
    value: str


class ActionForm:
    def __init__(
        self, inbox: Inbox, action: str, first: int | None, posted: Mapping[str, str] | None
    ) -> None:
        """`first` is the item that the admin came from."""
        self.action, self._posted = action, posted
        self.stored = action_views.find(inbox, action)
        self.samples = _samples(inbox, action, first)
        self._args = self.samples[0].args if self.samples else {}
        self.names = [name for name in self._args if is_name(name)][:MOST_OFFERED]
        start = self.stored or ActionSetting(action, "", {})
        self.view = start.view if posted is None else posted.get("view", "")
        self.headline = start.headline if posted is None else posted.get("headline", "").strip()

    @cached_property
    def views(self) -> dict[str, tuple[View, list[RoleField]]]:
        return {view.id: (view, self._fields(view)) for view in VIEWS.values()}

    @cached_property
    def setting(self) -> ActionSetting:
        fields = self.views[self.view][1] if self.view in VIEWS else []
        arguments = {each.role.id: each.value for each in fields if each.value}
        return ActionSetting(self.action, self.view, arguments, self.headline)

    @property
    def built_in(self) -> View | None:
        bound = view_for(self.action, self._args)
        return bound.view if bound else None

    def check(self) -> None:
        """The API accepts a setting that fits no item yet. On a page that is likely a mistake."""
        action_views.check(self.setting)
        if not self.samples:
            return
        if missing := self.setting.missing_from(self._args):
            raise Invalid(f"The item in the preview has no argument “{missing[0]}”.", "headline")
        # Under another name, so that a built-in view does not stand in for it.
        if self.view and not view_for("", self._args, [replace(self.setting, action="")]):
            raise Invalid(
                f"“{VIEWS[self.view].label}” cannot show the item in the preview with these "
                "arguments. Choose an argument for each required role, and only one of two "
                "roles that are alternatives.",
                "arguments",
            )

    def shown(self) -> ReadOnly:
        item, question = self.samples[0].item, self.samples[0].question
        drawn = Arguments(item, 0, question.parts[0], StoredView(self.setting, ""), as_stored=False)
        return ReadOnly(question, descriptions(question), [drawn])

    @cached_property
    def headlines(self) -> list[str]:
        return [headline_of(s.question, [self.setting], masks_of(s.item)) for s in self.samples]

    def _fields(self, view: View) -> list[RoleField]:
        stored = self.stored.arguments if self.stored and self.stored.view == view.id else None
        fitting = {
            role.id: [name for name in self.names if role.shape.fits(self._args[name])]
            for role in view.roles
        }
        start = _suggested(view, fitting) if stored is None else stored
        fields = []
        for role in view.roles:
            name = f"{view.id}-{role.id}"
            value = start.get(role.id, "") if self._posted is None else self._posted.get(name, "")
            options = list(dict.fromkeys(filter(None, [*fitting[role.id], value])))
            fields.append(RoleField(role, name, options, value))
        return fields


def _suggested(view: View, fitting: Mapping[str, list[str]]) -> dict[str, str]:
    """Only the names that well-known tools use."""
    known = ((role.id, key) for role in view.roles for key in role.keys if key in fitting[role.id])
    return dict(known)


def _samples(inbox: Inbox, action: str, first: int | None) -> list[Sample]:
    theirs = Item.objects.filter(inbox=inbox, actions__name=action, erased_at=None)
    theirs = theirs.select_related("inbox", "content")
    found = []
    for item in dict.fromkeys([*theirs.filter(pk=first or 0), *theirs.order_by("-pk")[:SAMPLES]]):
        updating.bring_up_to_date([item])
        question = shown_question(item)
        if part := next((each for each in question.parts if each.name == action), None):
            title = question.title if len(question.parts) == 1 else part.name
            alone = (replace(part, description=""),)
            found.append(
                Sample(
                    item, replace(question, title=title, parts=alone, description="", details=None)
                )
            )
    return found[:SAMPLES]
