"""What only an inbox that takes pushes has: its agents, and its signing secret."""

from collections.abc import Mapping

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.urls import path, reverse

from reviewqueue.core import access
from reviewqueue.core.access import Actor
from reviewqueue.inboxes import actions, members
from reviewqueue.models import Inbox
from reviewqueue.web.guard import Who, allow, go_to
from reviewqueue.web.page_context import render_page


def show_once(
    request: HttpRequest, actor: Actor, inbox: Inbox, secrets: Mapping[str, str]
) -> HttpResponse:
    api = request.build_absolute_uri(f"/api/v1/inboxes/{inbox.slug}")
    context = {"inbox": inbox, "api": api, **secrets}
    return render_page(request, actor, "inboxes", "inboxes/secret.html", context)


@allow(Who.ADMINS, "POST")
def rotate_secret(request: HttpRequest, actor: Actor, slug: str) -> HttpResponse:
    inbox = access.find_inbox(actor, slug)
    secret = actions.rotate_secret(actor, inbox)
    return show_once(request, actor, inbox, {"signing_secret": secret})


@allow(Who.ADMINS, "POST")
def remove_agent(request: HttpRequest, actor: Actor, slug: str, username: str) -> HttpResponse:
    members.remove(actor, access.find_inbox(actor, slug), username)
    messages.success(request, f"{username} can no longer ask in this inbox.")
    return go_to(request, reverse("edit_inbox", args=[slug]))


urlpatterns = [
    path("inboxes/<slug:slug>/signing-secret/", rotate_secret, name="rotate_secret"),
    path("inboxes/<slug:slug>/agents/<str:username>/remove/", remove_agent, name="remove_agent"),
]
