"""Keeps an open item with someone who is here: its assignee, their delegate, or its group."""

from typing import Any

from django.db.models import Q

from reviewqueue.core import access, delegates, people
from reviewqueue.items import triage
from reviewqueue.models import Item
from reviewqueue.notifications import outbox
from reviewqueue.policies.approvals import approver
from reviewqueue.policies.counting import Count


def arrange(item: Item, count: Count) -> None:
    """Under its thread's lock, once its policies have routed it."""
    handling = triage.stored(item)
    if not (handling.covering_for_id or handling.assignee_id):
        return
    owner: Any = handling.covering_for or handling.assignee
    person, group = delegates.stand_in(owner, item), handling.group
    if person == owner:
        if handling.covering_for:
            is_able = access.deciders(item.inbox).filter(pk=owner.pk).exists()
            holder = owner if is_able else handling.assignee
            triage.set_assignee(access.WORKER, item, holder, group, cause="back" if is_able else "")
        return
    if person is None or not _may_approve(person, item, count):
        person = None
        group = group or people.group_named(count.current.stage.group if count.current else "")
        if handling.assignee_id:
            outbox.note(outbox.Occasion.UNCOVERED, item)
            outbox.note_for(Q(role=access.Role.ADMIN), outbox.Occasion.UNCOVERED, item)
    triage.set_assignee(access.WORKER, item, person, group, cause="away", covering_for=owner)


def _may_approve(person: Any, item: Item, count: Count) -> bool:
    """A policy can also bar whoever started the run, or keep someone for a later stage."""
    found = approver(access.Actor.of(person, "worker"), item)
    return found is not None and not count.obstacle(found)
