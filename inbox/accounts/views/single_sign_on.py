"""Out to the provider, and back."""

from collections.abc import Callable
from functools import wraps

from django.conf import settings
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import render
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_GET

from inbox.accounts import sign_ins
from inbox.accounts.sso import configuration, identities
from inbox.accounts.sso.configuration import Configuration
from reviewqueue.lib.errors import NotFound, Refused

BACK_TO = "after_sso"
ATTEMPT_SECONDS = 15 * 60

View = Callable[[HttpRequest, Configuration], HttpResponse]


def _with_sso(view: View) -> Callable[[HttpRequest], HttpResponse]:
    @wraps(view)
    @require_GET
    def guarded(request: HttpRequest) -> HttpResponse:
        if settings.OIDC is None:
            raise NotFound("Single sign-on is not set up here.")
        try:
            if not configuration.is_installed():
                raise Refused(configuration.NOT_INSTALLED)
            return view(request, settings.OIDC)
        except Refused as refusal:
            context = {"cause": str(refusal)}
            return render(request, "accounts/refused.html", context, status=refusal.status)

    return guarded


@_with_sso
def start(request: HttpRequest, given: Configuration) -> HttpResponse:
    """Reached by a link, because the pages' policy lets no form lead to another site."""
    from inbox.accounts.sso import provider

    site = settings.PUBLIC_URL or request.build_absolute_uri("/").rstrip("/")
    response = provider.send_off(request, given, site + reverse("sso_callback"))
    back_to = request.GET.get("next", "")
    request.session[BACK_TO] = back_to if url_has_allowed_host_and_scheme(back_to, None) else "/"
    if not request.user.is_authenticated:
        # Anyone can start one, so they must not pile up.
        request.session.set_expiry(ATTEMPT_SECONDS)
        request.session.clear_expired()
    return response


@_with_sso
def finish(request: HttpRequest, given: Configuration) -> HttpResponse:
    from inbox.accounts.sso import provider

    user = identities.admit(given, provider.identify(request, given))
    back_to = request.session.pop(BACK_TO, "/")
    sign_ins.enter(request, user, "sso", user.identity.trusted_until)
    return HttpResponseRedirect(back_to)
