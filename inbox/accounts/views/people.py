"""Admins look after users."""

from django.conf import settings
from django.contrib import messages
from django.db.models import Exists, OuterRef, Prefetch
from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from inbox.accounts import tokens, users, versions
from inbox.accounts.forms import NewUserForm
from inbox.accounts.models import Link, User
from inbox.accounts.sso import identities
from reviewqueue.core.access import Actor, Role, require_admin
from reviewqueue.core.preconditions import Stale
from reviewqueue.core.transactions import write_transaction
from reviewqueue.lib.errors import Conflict, Invalid
from reviewqueue.models import Inbox, Membership
from reviewqueue.notifications import personal
from reviewqueue.web.form_versions import versioned
from reviewqueue.web.guard import Who, allow, go_to
from reviewqueue.web.page_context import render_page
from reviewqueue.web.resubmission import shown_once


@allow(Who.AUDITORS, "GET", "POST")
def index(request: HttpRequest, actor: Actor) -> HttpResponse:
    form = NewUserForm(request.POST if request.method == "POST" else None)
    if form.is_bound:
        require_admin(actor)
    if form.is_valid():
        try:
            with write_transaction():
                given = form.cleaned_data
                user = users.add(
                    actor, given["username"], Role(given["role"]), None, given["email"]
                )
                return _link(request, actor, user)
        except Invalid as refusal:
            form.add_error(refusal.field, str(refusal))
    everyone = User.objects.order_by("-is_active", "username").select_related("identity")
    agents = Membership.objects.filter(role=Membership.Role.AGENT, inbox__removed_at=None)
    everyone = everyone.annotate(is_agent=Exists(agents.filter(user=OuterRef("pk"))))
    live = Membership.objects.filter(inbox__removed_at=None).select_related("inbox")
    context = {"people": everyone.prefetch_related(Prefetch("memberships", live)), "form": form}
    return render_page(
        request, actor, "users", "accounts/users.html", context, 422 if form.errors else 200
    )


@allow(Who.ADMINS, "GET", "POST")
@versioned(versions.user)
def edit(request: HttpRequest, actor: Actor, username: str) -> HttpResponse:
    problem, status = "", 200
    if request.method == "POST":
        try:
            return _change(request, actor, users.find(username))
        except Invalid as refusal:
            if not isinstance(refusal, Stale) and refusal.field != "email":
                raise
            problem, status = str(refusal), 422
    user = users.find(username)
    uses_sso = identities.signs_in_there(user)
    context = {
        "person": user,
        "problem": problem,
        "role": request.POST.get("role", user.role),
        "email": request.POST.get("email", user.email),
        "failing": personal.channels_of(user).exclude(failure=""),
        "subject": request.POST.get("subject", user.identity.subject if uses_sso else ""),
        "roles": Role.choices,
        "tokens": user.tokens.order_by("pk"),
        "is_you": user.pk == actor.user_id,
        "uses_sso": uses_sso,
        "may_link": settings.OIDC is not None and user.pk != actor.user_id,
    }
    return render_page(request, actor, "users", "accounts/user.html", context, status)


@allow(Who.ADMINS, "POST")
def revoke_token(request: HttpRequest, actor: Actor, holder: str, token_id: int) -> HttpResponse:
    tokens.revoke_token(actor, users.find(holder), token_id)
    messages.success(request, "The token no longer works.")
    if inbox := Inbox.objects.filter(slug=request.GET.get("inbox", ""), removed_at=None).first():
        return go_to(request, reverse("edit_inbox", args=[inbox.slug]) + "#agents")
    return go_to(request, reverse("user", args=[holder]))


def _change(request: HttpRequest, actor: Actor, user: User) -> HttpResponse:
    uses_sso = identities.signs_in_there(user)
    action, role = request.POST.get("action"), request.POST.get("role", "")
    if action in ("reset", "activate"):
        if user.pk == actor.user_id:
            raise Conflict(
                "Resetting your own account would sign you out, so nothing was done. Change your "
                "password and revoke your tokens on your account page, or ask another admin."
            )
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
        with write_transaction():
            users.change(actor, user, role=Role(role))
            users.set_email(actor, user, request.POST.get("email", user.email))
    else:
        raise Invalid("The form is incomplete. Reload the page and try again.")
    messages.success(request, f"Saved {user.username}.")
    return go_to(request, reverse("users"))


def _link(request: HttpRequest, actor: Actor, user: User) -> HttpResponse:
    path = tokens.create_link(Link.Purpose.SET_PASSWORD, user)
    context = {
        "person": user,
        "link": request.build_absolute_uri(path),
        "has_inbox": user.memberships.filter(inbox__removed_at=None).exists(),
    }
    return shown_once(
        render_page(request, actor, "users", "accounts/link.html", context),
        f"The link for {user.username}",
        f"reset {user.username} to get another",
        reverse("user", args=[user.username]),
    )
