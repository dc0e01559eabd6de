from django.http import HttpRequest, HttpResponse
from django.urls import path, reverse

from inbox.accounts.agents import enrolling
from inbox.accounts.views import people
from reviewqueue.core import access
from reviewqueue.core.access import Actor
from reviewqueue.core.locks import lock_configuration
from reviewqueue.core.transactions import write_transaction
from reviewqueue.lib.errors import Conflict, Invalid
from reviewqueue.web.guard import Who, allow
from reviewqueue.web.page_context import render_page
from reviewqueue.web.resubmission import shown_once
from reviewqueue.web.views.pushing import example_requests


@allow(Who.ADMINS, "POST")
def create_token(request: HttpRequest, actor: Actor, slug: str) -> HttpResponse:
    inbox, name = access.find_inbox(actor, slug), request.POST.get("name", "").strip()
    context: dict[str, object] = {"inbox": inbox, "agent": name}
    try:
        with write_transaction():
            lock_configuration()
            warning = enrolling.name_warning(inbox, name)
            # The answer holds only for the name that it was given for.
            if warning and request.POST.get("despite") != name:
                context["warning"] = warning
            else:
                context["token"] = enrolling.token_for(actor, inbox, name)
    except (Invalid, Conflict) as refusal:
        context["problem"] = str(refusal)
    if "token" not in context:
        status = 422 if "problem" in context else 200
        return render_page(request, actor, "inboxes", "inboxes/agent_name.html", context, status)
    context["examples"] = example_requests(request, inbox)
    return shown_once(
        render_page(request, actor, "inboxes", "inboxes/secret.html", context),
        f"The token of {name}",
        "revoke it and make another",
        reverse("edit_inbox", args=[slug]) + "#agents",
    )


urlpatterns = [
    path("inboxes/<slug:slug>/agents/", create_token, name="create_agent_token"),
    path(
        "users/<str:holder>/tokens/<id:token_id>/revoke/",
        people.revoke_token,
        name="revoke_users_token",
    ),
]
