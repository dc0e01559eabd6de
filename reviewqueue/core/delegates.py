"""Who stands in for someone who is away."""

from typing import Any

from reviewqueue.core import access
from reviewqueue.models import Absence, Decision, Item, Oversight


def stand_in(user: Any, item: Item) -> Any | None:
    """Who takes this user's place for the item now: they themselves, unless they are away.

    Then it is their delegate, if the delegate may already decide the item. Otherwise it is None.
    """
    present = present_for(user.pk)
    if present == user.pk:
        return user
    able = access.deciders(item.inbox).filter(pk=present or 0)
    if item.status == Item.Status.OPEN:
        turn = Oversight.objects.filter(item=item).values_list("turn", flat=True).first()
        approved = item.decisions.filter(
            outcome=Decision.Outcome.COLLECTING, version=item.version, user__isnull=False
        )
        able = able.exclude(pk__in=approved.values("user"))
        able = able.filter(review_groups__name=turn) if turn else able
    return able.first()


def present_for(user_id: int) -> int | None:
    """The first who is not away, of the user, their delegate, that one's delegate, and so on."""
    delegates = dict(Absence.objects.current().values_list("user", "delegate"))
    person: int | None = user_id
    passed = set()
    while person in delegates and person not in passed:
        passed.add(person)
        person = delegates[person]
    return None if person in passed else person
