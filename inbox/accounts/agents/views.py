from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.urls import path, reverse

from inbox.accounts.agents import enrolling
from reviewqueue.core import access
from reviewqueue.core.access import Actor
from reviewqueue.lib.errors import Conflict, Invalid
from reviewqueue.web.guard import Who, allow, go_to
from reviewqueue.web.views.pushing import show_once


@allow(Who.ADMINS, "POST")
def create_token(request: HttpRequest, actor: Actor, slug: str) -> HttpResponse:
    inbox, name = access.find_inbox(actor, slug), request.POST.get("name", "")
    try:
        token = enrolling.token_for(actor, inbox, name)
    except (Invalid, Conflict) as refusal:
        messages.error(request, str(refusal))
        return go_to(request, reverse("edit_inbox", args=[slug]) + "#agents")
    return show_once(request, actor, inbox, {"token": token, "agent": name.strip()})


urlpatterns = [path("inboxes/<slug:slug>/agents/", create_token, name="create_agent_token")]
