"""Stores the views and headlines that admins give to an inbox's actions. Open items follow."""

from collections import Counter
from collections.abc import Callable, Sequence

from django.db.models import Exists, OuterRef

from reviewqueue import audit
from reviewqueue.actions.settings import ActionSetting
from reviewqueue.core.access import Actor, require_admin
from reviewqueue.core.locks import lock_configuration, lock_rows
from reviewqueue.core.transactions import write_transaction
from reviewqueue.lib import jsontext
from reviewqueue.lib.errors import Invalid, NotFound
from reviewqueue.masking.detection import MASK
from reviewqueue.models import Change, Inbox, Item, NamedAction
from reviewqueue.policies import updating
from reviewqueue.questions.wording import shown

MOST_SETTINGS = 200

ByAction = dict[str, ActionSetting]


def find(inbox: Inbox, action: str) -> ActionSetting | None:
    return next((each for each in inbox.action_settings if each.action == action), None)


def save(actor: Actor, inbox: Inbox, setting: ActionSetting) -> None:
    check(setting)
    _change(actor, inbox, lambda old: old | {setting.action: setting})


def remove(actor: Actor, inbox: Inbox, action: str) -> None:
    _change(actor, inbox, lambda old: {name: old[name] for name in old if name != action})


def replace_all(actor: Actor, inbox: Inbox, settings: Sequence[ActionSetting]) -> None:
    """All or none."""
    for setting in settings:
        try:
            check(setting)
        except Invalid as error:
            raise Invalid(f"The action {shown(setting.action)}: {error}") from None
    for action, times in Counter(each.action for each in settings).items():
        if times > 1:
            raise Invalid(f"The action {shown(action)} is listed twice.")
    _change(actor, inbox, lambda old: {each.action: each for each in settings})


def check(setting: ActionSetting) -> None:
    setting.check()
    if mask := MASK.search(
        " ".join([setting.action, setting.headline, *setting.arguments.values()])
    ):
        raise Invalid(
            f"{mask[0]} is a mask, which means something else in each item. Leave it out."
        )


def _change(actor: Actor, inbox: Inbox, changed: Callable[[ByAction], ByAction]) -> None:
    require_admin(actor)
    row = Inbox.objects.filter(pk=inbox.pk, removed_at=None)
    with write_transaction():
        lock_configuration()
        if not lock_rows(row):
            raise NotFound(f"The inbox “{inbox.slug}” has been removed.")
        old = {each.action: each for each in row.get().action_settings}
        new = changed(old)
        if len(new) > MOST_SETTINGS:
            raise Invalid(f"An inbox can have views for up to {MOST_SETTINGS} actions.")
        inbox.action_views = jsontext.dump([new[action].to_json() for action in sorted(new)])
        row.update(action_views=inbox.action_views)
        actions = [name for name in sorted(old | new) if old.get(name) != new.get(name)]
        # Finished items keep their headlines.
        named = Exists(NamedAction.objects.filter(item=OuterRef("pk"), name__in=actions))
        theirs = inbox.items.filter(named, status__in=Item.UNFINISHED)
        updating.follow(actor, inbox.pk, Change.Kind.VIEWS, theirs)
        for action in actions:
            _record(actor, inbox, old.get(action), new.get(action))


def _record(
    actor: Actor, inbox: Inbox, before: ActionSetting | None, after: ActionSetting | None
) -> None:
    sides = {"before": before, "after": after}
    content = audit.keep({side: each.to_json() for side, each in sides.items() if each})
    kind = "inbox.action_view_set" if after else "inbox.action_view_removed"
    audit.record(kind, actor, inbox=inbox, content=content, slug=inbox.slug)
