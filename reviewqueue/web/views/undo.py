"""Takes back a person's latest decision, or those of a bulk action, while they are still held."""

from datetime import timedelta

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.utils import timezone

from reviewqueue.core.access import Actor, Role
from reviewqueue.decisions import bulk
from reviewqueue.delivery import recovery
from reviewqueue.lib.errors import Conflict, Forbidden
from reviewqueue.models import Decision
from reviewqueue.web import panes
from reviewqueue.web.failures import failure
from reviewqueue.web.guard import Who, allow, see_other
from reviewqueue.web.numbers import numbers

# A stray key must not take back this morning's answer to a deployment that is still down.
RECENT = timedelta(minutes=2)


@allow(Who.SIGNED_IN, "POST")
def undo(request: HttpRequest, actor: Actor) -> HttpResponse:
    if actor.role == Role.AUDITOR:
        raise Forbidden("Auditors have no decisions to undo.")
    theirs = Decision.objects.filter(user_id=actor.user_id or 0).select_related("item")
    theirs = theirs.exclude(outcome=Decision.Outcome.NOT_SENT).order_by("-pk")
    if ids := numbers(request.POST.getlist("decision")):
        decisions = list(theirs.filter(pk__in=ids))
    else:
        latest = theirs.filter(via="browser", created_at__gt=timezone.now() - RECENT).first()
        decisions = list(theirs.filter(bulk.made_with(latest))) if latest else []
    undone = [decision for decision in decisions if _take_back(actor, decision)]
    if not undone:
        why = (
            "It is too late to undo: the decision has been sent."
            if decisions
            else "There is nothing to undo."
        )
        return failure(request, Conflict.status, why)
    late = len(decisions) - len(undone)
    if late:
        messages.warning(request, f"Took back {len(undone)}. The other {late} had been sent.")
    else:
        what = f"Took back all {len(undone)}" if len(undone) > 1 else "Undone"
        messages.success(request, f"{what}. Nothing was sent.")
    params = panes.page_context_for(request, actor).params
    return see_other(params.item_url(undone[-1].item_id))


def _take_back(actor: Actor, decision: Decision) -> bool:
    try:
        recovery.withdraw(actor, decision.item_id, decision.pk)
    except Conflict:
        return False
    return True
