"""An inbox's working hours, which its deadlines can count."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.urls import path, reverse

from reviewqueue.core import access
from reviewqueue.core.access import Actor
from reviewqueue.inboxes import versions
from reviewqueue.lib import time_zones
from reviewqueue.lib.errors import Invalid
from reviewqueue.policies import working_hours
from reviewqueue.policies.definition import definition_of
from reviewqueue.policies.schedule import schedule_of
from reviewqueue.web.form_versions import versioned
from reviewqueue.web.guard import Who, allow, go_to
from reviewqueue.web.page_context import render_page
from reviewqueue.web.working_hours_form import WorkingHoursForm


@allow(Who.AUDITORS, "GET", "POST")
@versioned(versions.working_hours)
def index(request: HttpRequest, actor: Actor, slug: str) -> HttpResponse:
    inbox = access.find_inbox(actor, slug)
    posted = request.POST if request.method == "POST" else None
    if posted is not None:
        access.require_admin(actor)
    stored = schedule_of(inbox.pk)
    form = WorkingHoursForm(posted, stored, editable=actor.is_admin)
    if form.is_valid():
        try:
            if "remove" in request.POST:
                working_hours.remove(actor, inbox)
            else:
                working_hours.save(actor, inbox, form.definition())
        except Invalid as refusal:
            form.refuse(refusal)
        else:
            messages.success(request, "Removed." if "remove" in request.POST else "Saved.")
            return go_to(request, reverse("working_hours", args=[slug]))
    deadlines = {each.name: definition_of(each).deadline for each in inbox.policies.all()}
    context = {
        "inbox": inbox,
        "form": form,
        "stored": stored,
        "time_zones": time_zones.names(),
        "counting": [name for name, each in deadlines.items() if each and each.working_hours],
    }
    status = 422 if form.errors else 200
    return render_page(request, actor, "inboxes", "policies/working_hours.html", context, status)


urlpatterns = [path("inboxes/<slug:slug>/working-hours/", index, name="working_hours")]
