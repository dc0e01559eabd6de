"""Tells people that an item waits for their approval."""

from collections import defaultdict

from django.db.models import Q

from reviewqueue.models import Item
from reviewqueue.notifications import outbox
from reviewqueue.policies import queries
from reviewqueue.policies.counting import Approver, Count


def announce(item: Item, count: Count) -> None:
    """Tells all whose approval would count now, unless it is a first one that anyone may give."""
    if count.current and (count.current.stage.group or count.names):
        outbox.note_for(Q(username__in=_able(item, count)), outbox.Occasion.TURN, item)


def _able(item: Item, count: Count) -> list[str]:
    groups: dict[str, set[str]] = defaultdict(set)
    for username, group in queries.deciders_and_groups(item.inbox_id):
        groups[username].add(group or "")
    people = (Approver(name, frozenset(theirs - {""})) for name, theirs in groups.items())
    return [person.name for person in people if not count.obstacle(person)]
