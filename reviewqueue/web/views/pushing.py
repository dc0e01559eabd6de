"""What only an inbox that takes pushes has: its agents, and its signing secret."""

import json
import shlex
import uuid

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.urls import path, reverse

from reviewqueue.core import access
from reviewqueue.core.access import Actor
from reviewqueue.inboxes import actions, members
from reviewqueue.models import Inbox
from reviewqueue.web.guard import Who, allow, go_to
from reviewqueue.web.page_context import render_page
from reviewqueue.web.resubmission import shown_once


def example_requests(request: HttpRequest, inbox: Inbox) -> list[tuple[str, str]]:
    """Commands that work as they are pasted, each with what it is for."""
    api = request.build_absolute_uri(f"/api/v1/inboxes/{inbox.slug}")

    def curl(path: str, body: object = None) -> str:
        command = f'curl {shlex.quote(api + path)} -H "Authorization: Bearer $INBOX_TOKEN"'
        data = shlex.quote(json.dumps(body))
        return f'{command} -H "Content-Type: application/json" -d {data}' if body else command

    if inbox.source_kind.starts_runs:
        run = {"thread_id": str(uuid.uuid4()), "messages": [{"role": "user", "content": "Hello"}]}
        return [("Start a run, whose questions join the queue", curl("/runs", run))]
    return [
        ("Ask a question", curl("/items", {"key": "first", "payload": "Go ahead? (yes/no)"})),
        (
            "Wait for its answer, with the reply's id in place of ID",
            curl("/items/ID/answer?wait=30"),
        ),
    ]


def show_secret(request: HttpRequest, actor: Actor, inbox: Inbox, secret: str) -> HttpResponse:
    context = {"inbox": inbox, "signing_secret": secret}
    return shown_once(
        render_page(request, actor, "inboxes", "inboxes/secret.html", context),
        "The signing secret",
        "replace it",
        reverse("edit_inbox", args=[inbox.slug]),
    )


@allow(Who.ADMINS, "POST")
def rotate_secret(request: HttpRequest, actor: Actor, slug: str) -> HttpResponse:
    inbox = access.find_inbox(actor, slug)
    secret = actions.rotate_secret(actor, inbox)
    return show_secret(request, actor, inbox, secret)


@allow(Who.ADMINS, "POST")
def remove_agent(request: HttpRequest, actor: Actor, slug: str, username: str) -> HttpResponse:
    members.remove(actor, access.find_inbox(actor, slug), username)
    if elsewhere := members.asks_in(username):
        messages.warning(
            request,
            f"The tokens of {username} still work in {members.listed(elsewhere)}, even those that "
            "were made here. Revoke them on its page under Users.",
        )
    messages.success(request, f"{username} can no longer ask in this inbox.")
    return go_to(request, reverse("edit_inbox", args=[slug]))


urlpatterns = [
    path("inboxes/<slug:slug>/signing-secret/", rotate_secret, name="rotate_secret"),
    path("inboxes/<slug:slug>/agents/<str:username>/remove/", remove_agent, name="remove_agent"),
]
