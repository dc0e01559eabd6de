"""The pages that need no sign-in."""

from typing import Any

from django.conf import settings
from django.contrib.auth.views import LoginView
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import redirect, render
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_http_methods, require_POST

from inbox.accounts import sign_ins, tokens, users
from inbox.accounts.forms import FirstAdminForm, PasswordForm, SignInForm
from inbox.accounts.models import Link, User
from inbox.accounts.sso import identities
from reviewqueue.core.access import Actor, Role
from reviewqueue.core.locks import lock_configuration
from reviewqueue.core.transactions import write_transaction
from reviewqueue.lib.errors import Invalid, NotFound

SETUP = Actor("(first run)", Role.ADMIN, "browser")
SPENT = "This link has been used, or has expired. Sign in, or ask an admin for a new one."


class SignIn(LoginView):
    template_name = "accounts/sign_in.html"
    http_method_names = ["get", "head", "post"]
    authentication_form = SignInForm
    extra_context = {"has_users": User.objects.exists, "has_sso": lambda: bool(settings.OIDC)}

    def form_valid(self, form: Any) -> HttpResponse:
        sign_ins.enter(self.request, form.get_user(), "password")
        return HttpResponseRedirect(self.get_success_url())


@require_POST
def sign_out(request: HttpRequest) -> HttpResponse:
    sign_ins.leave(request)
    return redirect("login")


@sensitive_post_parameters()
@require_http_methods(["GET", "POST"])
def welcome(request: HttpRequest, secret: str) -> HttpResponse:
    """Only a post spends a link, because chat programs open the links that they preview."""
    link = _usable(secret)
    if link.purpose == Link.Purpose.DEMO and link.user:
        return _enter(request, link.user)
    form = (PasswordForm if link.user else FirstAdminForm)(request.POST or None)
    if form.is_valid():
        try:
            return _enter(request, _spend(secret, form))
        except Invalid as refusal:
            form.add_error(refusal.field, str(refusal))
    context = {"form": form, "person": link.user}
    return render(request, "accounts/welcome.html", context, status=422 if form.errors else 200)


@write_transaction()
def _spend(secret: str, form: PasswordForm) -> User:
    lock_configuration()
    link = _usable(secret)
    Link.objects.filter(purpose=link.purpose, user=link.user).delete()
    password = form.cleaned_data["password"]
    if link.user is None:
        return users.add(SETUP, form.cleaned_data["username"], Role.ADMIN, password)
    users.set_own_password(link.user, password)
    return link.user


def _usable(secret: str) -> Link:
    link = tokens.find_link(secret)
    if link is None or not (link.user.is_active if link.user else not users.has_admin()):
        raise NotFound(SPENT)
    if link.user and identities.signs_in_there(link.user):
        raise NotFound("This account takes no password. Use single sign-on.")
    return link


def _enter(request: HttpRequest, user: User) -> HttpResponse:
    sign_ins.enter(request, user, "link")
    return redirect("queue")
