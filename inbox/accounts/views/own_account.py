"""A person's own password, API tokens and notifications."""

from django.contrib import messages
from django.contrib.auth import authenticate, update_session_auth_hash
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.urls import reverse
from django.views.decorators.debug import sensitive_post_parameters

from inbox.accounts import sign_ins, throttle, tokens, users
from inbox.accounts.forms import ChangePasswordForm, TokenForm
from inbox.accounts.notification_form import NotificationForm, settings_of
from reviewqueue.core.access import Actor
from reviewqueue.lib.errors import Invalid
from reviewqueue.notifications import personal, sending, slack_api
from reviewqueue.notifications.failures import NotSent
from reviewqueue.slack import links
from reviewqueue.web.form_versions import versioned
from reviewqueue.web.guard import Who, allow, go_to
from reviewqueue.web.page_context import render_page
from reviewqueue.web.resubmission import shown_once


@allow(Who.SIGNED_IN)
def account(request: HttpRequest, actor: Actor) -> HttpResponse:
    return _page(request, actor, {})


@sensitive_post_parameters()
@allow(Who.SIGNED_IN, "POST", once=True)
def change_password(request: HttpRequest, actor: Actor) -> HttpResponse:
    form = ChangePasswordForm(request.POST)
    if form.is_valid():
        given, user = form.cleaned_data, users.find(actor.name)
        try:
            # Through the backends, so that guesses here are throttled too.
            with throttle.form_withheld(request):
                current = given["current_password"]
                known = authenticate(request, username=actor.name, password=current)
            if not known:
                sign_ins.note_wrong_password(request, actor.name)
                raise Invalid("That is not your current password.", "current_password")
            users.set_own_password(user, given["password"])
        except Invalid as refusal:
            form.add_error(refusal.field, str(refusal))
        else:
            request.user = user
            update_session_auth_hash(request, user)
            messages.success(request, "Password changed. Your other sessions are signed out.")
            return go_to(request, reverse("account"))
    return _page(request, actor, {"password_form": form}, 422)


@allow(Who.SIGNED_IN, "POST", once=True)
def create_token(request: HttpRequest, actor: Actor) -> HttpResponse:
    form = TokenForm(request.POST)
    if not form.is_valid():
        return _page(request, actor, {"token_form": form}, 422)
    secret = tokens.create_token(actor, users.find(actor.name), form.cleaned_data["label"])
    page = _page(request, actor, {"new_token": secret})
    return shown_once(page, "The token", "revoke it and make another", reverse("account"))


@allow(Who.SIGNED_IN, "POST", once=True)
def revoke_token(request: HttpRequest, actor: Actor, token_id: int) -> HttpResponse:
    tokens.revoke_token(actor, users.find(actor.name), token_id)
    messages.success(request, "The token no longer works.")
    return go_to(request, reverse("account"))


@allow(Who.SIGNED_IN, "POST", once=True)
def choose_notifications(request: HttpRequest, actor: Actor) -> HttpResponseBase:
    return _choose_notifications(request, actor, username=actor.name)


@versioned(settings_of)
def _choose_notifications(request: HttpRequest, actor: Actor, username: str) -> HttpResponse:
    form = NotificationForm(users.find(username), request.POST)
    if form.is_valid():
        try:
            form.save(actor)
        except Invalid as refusal:
            form.add_error(refusal.field, str(refusal))
    if form.errors:
        return _page(request, actor, {"notification_form": form}, 422)
    on = personal.channels_of(form.user).filter(removed_at=None)
    try:
        for channel in on if "test" in request.POST else ():
            sending.send_test(channel)
    except NotSent as failure:
        messages.warning(request, f"Saved, but the test was not sent. {failure}")
    else:
        tested = " A test is on its way." if "test" in request.POST else ""
        messages.success(request, f"Saved.{tested if on else ' Your notifications are off.'}")
    return go_to(request, reverse("account"))


def _page(
    request: HttpRequest, actor: Actor, extra: dict[str, object], status: int = 200
) -> HttpResponse:
    user = users.find(actor.name)
    context = {
        "identity": getattr(user, "identity", None),
        "password_form": ChangePasswordForm(),
        "token_form": TokenForm(),
        "notification_form": NotificationForm(user),
        "failing": personal.channels_of(user).exclude(failure=""),
        "has_slack": not slack_api.obstacle(),
        "slack_link": links.of(user.pk),
        "tokens": user.tokens.order_by("pk"),
    }
    return render_page(request, actor, "account", "accounts/account.html", context | extra, status)
