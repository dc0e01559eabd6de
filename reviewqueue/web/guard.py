"""Every page names who may open it, and gets that person as an Actor."""

from collections.abc import Callable
from enum import Enum
from functools import wraps
from typing import Any, Concatenate

from django.contrib.auth.views import redirect_to_login
from django.http import (
    HttpRequest,
    HttpResponse,
    HttpResponseBase,
    HttpResponseNotAllowed,
    HttpResponseRedirect,
)
from django.shortcuts import resolve_url
from django_htmx.http import HttpResponseClientRedirect

from reviewqueue.core.access import Actor, require_admin
from reviewqueue.lib.errors import Forbidden
from reviewqueue.web.resubmission import act_once

View = Callable[Concatenate[HttpRequest, Actor, ...], HttpResponseBase]


class Who(Enum):
    SIGNED_IN = "signed in"  # The view then limits itself to that person's inboxes.
    AUDITORS = "auditors and admins"
    ADMINS = "admins"


def is_htmx(request: HttpRequest) -> bool:
    details = getattr(request, "htmx", None)
    return bool(details) and not getattr(details, "history_restore_request", False)


def go_to(request: HttpRequest, url: str) -> HttpResponse:
    """Load a whole new page, whether or not htmx made the request."""
    if is_htmx(request):
        return HttpResponseClientRedirect(url)
    return see_other(url)


def see_other(url: str) -> HttpResponse:
    """htmx follows this in place, and swaps in the reply."""
    return HttpResponseRedirect(url, status=303)


def allow(
    who: Who, *methods: str, once: bool = False
) -> Callable[[View], Callable[..., HttpResponseBase]]:
    """A form that is posted twice acts once on every page for admins, and where `once` is set."""
    allowed = methods or ("GET",)

    def decorate(view: View) -> Callable[..., HttpResponseBase]:
        @wraps(view)
        def guarded(request: HttpRequest, /, **parameters: Any) -> HttpResponseBase:
            if not request.user.is_authenticated:
                return _sign_in_first(request)
            actor = Actor.of(request.user, "browser")
            if who == Who.ADMINS:
                require_admin(actor)
            if who == Who.AUDITORS and not actor.reads_everything:
                raise Forbidden("Only auditors and admins can see this.")
            if request.method not in allowed:
                return HttpResponseNotAllowed(allowed)
            if request.method == "POST" and (once or who != Who.SIGNED_IN):
                return act_once(request, lambda: view(request, actor, **parameters), go_to)
            return view(request, actor, **parameters)

        return guarded

    return decorate


def _sign_in_first(request: HttpRequest) -> HttpResponseBase:
    if is_htmx(request):
        # Leaving the page would lose what is being typed on it.
        message = "You have been signed out. Reload this page to sign in. Your answer is kept."
        return HttpResponse(message, content_type="text/plain", status=401)
    back_to = request.get_full_path() if request.method == "GET" else resolve_url("queue")
    return redirect_to_login(back_to)
