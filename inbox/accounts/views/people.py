"""Admins look after users."""

from django.conf import settings
from django.contrib import messages
from django.db.models import Exists, OuterRef
from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from inbox.accounts import tokens, users
from inbox.accounts.forms import NewUserForm
from inbox.accounts.models import Link, User
from inbox.accounts.sso import identities
from reviewqueue.core.access import Actor, Role, require_admin
from reviewqueue.core.transactions import write_transaction
from reviewqueue.lib.errors import Invalid
from reviewqueue.models import Membership
from reviewqueue.web.guard import Who, allow, go_to
from reviewqueue.web.page_context import render_page


@allow(Who.AUDITORS, "GET", "POST")
def index(request: HttpRequest, actor: Actor) -> HttpResponse:
    form = NewUserForm(request.POST if request.method == "POST" else None)
    if form.is_bound:
        require_admin(actor)
    if form.is_valid():
        try:
            with write_transaction():
                given = form.cleaned_data
                return _link(
                    request, actor, users.add(actor, given["username"], Role(given["role"]))
                )
        except Invalid as refusal:
            form.add_error(refusal.field, str(refusal))
    everyone = User.objects.order_by("-is_active", "username").select_related("identity")
    agents = Membership.objects.filter(role=Membership.Role.AGENT, inbox__removed_at=None)
    everyone = everyone.annotate(is_agent=Exists(agents.filter(user=OuterRef("pk"))))
    context = {"people": everyone.prefetch_related("memberships__inbox"), "form": form}
    return render_page(
        request, actor, "users", "accounts/users.html", context, 422 if form.errors else 200
    )


@allow(Who.ADMINS, "GET", "POST")
def edit(request: HttpRequest, actor: Actor, username: str) -> HttpResponse:
    user = users.find(username)
    uses_sso = identities.signs_in_there(user)
    if request.method == "GET":
        context = {
            "person": user,
            "roles": Role.choices,
            "uses_sso": uses_sso,
            "may_link": settings.OIDC is not None and user.pk != actor.user_id,
        }
        return render_page(request, actor, "users", "accounts/user.html", context)
    action, role = request.POST.get("action"), request.POST.get("role", "")
    if action in ("reset", "activate"):
        with write_transaction():
            users.change(actor, user, active=True if action == "activate" else None)
            users.reset(actor, user)
            if not uses_sso:
                return _link(request, actor, user)
    elif action == "link":
        identities.link(actor, user, request.POST.get("subject", "").strip())
    elif action == "deactivate":
        users.change(actor, user, active=False)
    elif role in Role.values:
        users.change(actor, user, role=Role(role))
    else:
        raise Invalid("The form is incomplete. Reload the page and try again.")
    messages.success(request, f"Saved {user.username}.")
    return go_to(request, reverse("users"))


def _link(request: HttpRequest, actor: Actor, user: User) -> HttpResponse:
    path = tokens.create_link(Link.Purpose.SET_PASSWORD, user)
    context = {"person": user, "link": request.build_absolute_uri(path)}
    return render_page(request, actor, "users", "accounts/link.html", context)
