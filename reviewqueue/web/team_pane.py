"""The part of an item's pane that colleagues change."""

from reviewqueue.core.access import ItemAccess
from reviewqueue.items import triage
from reviewqueue.items.queries import assignable_groups, assignable_people
from reviewqueue.models import Item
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
        self.looking = presence.others_at(actor, item) if self.is_open else []
        self.comments = triage.comments(item)

    def people(self) -> list[str]:
        return assignable_people(self.item.inbox_id)

    def groups(self) -> list[str]:
        return [group.name for group in assignable_groups(self.item.inbox_id)]
