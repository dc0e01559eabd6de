"""The part of an item's pane that colleagues change."""

from django.utils.functional import cached_property

from reviewqueue.core.access import ItemAccess
from reviewqueue.items import triage
from reviewqueue.models import Item
from reviewqueue.policies.queries import deciders_and_groups
from reviewqueue.queue import presence

SNOOZES = {"an hour": 1, "four hours": 4, "a day": 24, "a week": 168}


class TeamPane:
    snoozes = tuple(SNOOZES)

    def __init__(self, access: ItemAccess) -> None:
        actor, item = access.actor, access.item
        self.item = item
        self.is_open = item.status == Item.Status.OPEN
        self.handling = triage.of(item)
        self.may_decide = access.may_decide
        self.may_release = actor.is_admin or self.handling.claimer_id == actor.user_id
        is_watched = self.is_open and access.has.onlookers
        self.looking = presence.others_at(actor, item) if is_watched else []
        self.comments = triage.comments(item) if access.has.comments else []

    @cached_property
    def _deciders(self) -> list[tuple[str, str | None]]:
        return deciders_and_groups(self.item.inbox_id)

    def people(self) -> list[str]:
        return list(dict.fromkeys(name for name, _ in self._deciders))

    def groups(self) -> list[str]:
        return sorted({group for _, group in self._deciders if group}, key=str.casefold)
