"""Claiming, assigning, snoozing and commenting. None of these redraws the answer form."""

from datetime import timedelta

from django.contrib import messages
from django.http import HttpRequest, HttpResponse

from reviewqueue.core import access
from reviewqueue.core.access import Actor, ItemAccess
from reviewqueue.items import triage
from reviewqueue.lib.errors import Invalid, Refused
from reviewqueue.policies import assigning
from reviewqueue.web import panes
from reviewqueue.web.failures import failure
from reviewqueue.web.guard import Who, allow, is_htmx, see_other
from reviewqueue.web.team_pane import SNOOZES


@allow(Who.SIGNED_IN, "POST")
def handle(request: HttpRequest, actor: Actor, item_id: int) -> HttpResponse:
    item = access.find_item(actor, item_id)
    posted = request.POST
    page_context = panes.page_context_for(request, actor)
    try:
        if "claim" in posted:
            triage.claim(actor, item_id)
        elif "release" in posted:
            triage.release(actor, item_id)
        elif "assign" in posted or "assign_group" in posted:
            person, group = posted.get("assign", ""), posted.get("assign_group", "")
            assigning.assign(actor, item_id, person, group)
        elif "wake" in posted:
            triage.snooze(actor, item_id, None)
        elif (period := posted.get("snooze", "")) in SNOOZES:
            triage.snooze(actor, item_id, timedelta(hours=SNOOZES[period]))
            messages.success(request, f"Snoozed for {period}.")
            return panes.move_on(
                request, page_context, item, gone=page_context.params.view != "snoozed"
            )
        elif "comment" in posted:
            triage.comment(actor, item_id, posted.get("comment", "").replace("\r\n", "\n"))
        else:
            access.require_decider(actor, item.inbox)
            raise Invalid("The form is incomplete. Reload the page and try again.")
    except Refused as refusal:
        return failure(request, refusal.status, str(refusal))
    if is_htmx(request):
        return panes.refresh(request, page_context, ItemAccess.load(actor, item_id))
    return see_other(page_context.params.item_url(item.pk))
