"""What a person sees when a request cannot be served. None of it needs the database."""

import logging
from collections.abc import Callable

from django.conf import settings
from django.db import DatabaseError, InterfaceError
from django.http import HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.middleware.csrf import REASON_NO_CSRF_COOKIE, get_token
from django.template.loader import render_to_string

from reviewqueue.lib.errors import Refused
from reviewqueue.web.guard import is_htmx

logger = logging.getLogger(__name__)

DATABASE_AWAY = (
    "The database is not available, so this may not have been recorded. Nothing is sent unless it "
    "is recorded. Try again in a moment. It will not be recorded twice."
)
CANNOT_LOAD = "The database is not available, so nothing new can be shown. Try again in a moment."
_HEADLINES = {403: "Not allowed", 404: "Not found", 409: "Not done", 503: "Database unavailable"}


class Failures:
    def __init__(self, handle: Callable[[HttpRequest], HttpResponseBase]) -> None:
        self.handle = handle

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        # PostgreSQL cannot even compare a string that holds NUL.
        if "\0" in request.path or "%00" in request.META.get("QUERY_STRING", ""):
            return failure(request, 400, "The address holds a NUL character.")
        response = self.handle(request)
        if response.status_code != 405:
            return response
        # Django's own has no body, and the API's is not JSON.
        allowed = response.get("Allow", "")
        refusal = failure(request, 405, f"This address takes {allowed}, not {request.method}.")
        refusal["Allow"] = allowed
        return refusal

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if isinstance(error, Refused):
            return failure(request, error.status, str(error))
        if isinstance(error, DatabaseError | InterfaceError):
            logger.error("A request met a database error (%s).", type(error).__name__)
            message = CANNOT_LOAD if request.method == "GET" else DATABASE_AWAY
            response = failure(request, 503, message, can_retry=True)
            response["Retry-After"] = "1"
            return response
        return None


def failure(
    request: HttpRequest, status: int, message: str, *, can_retry: bool = False
) -> HttpResponse:
    if request.path.startswith("/api/"):
        return JsonResponse({"detail": message}, status=status)
    if is_htmx(request):
        # The page shows this beside the form, which keeps what was typed.
        return HttpResponse(message, content_type="text/plain; charset=utf-8", status=status)
    context: dict[str, object] = {
        "headline": _HEADLINES.get(status, "That did not work"),
        "message": message,
    }
    # A view that takes a secret says so, and its form is never written back into a page.
    takes_secrets = hasattr(request, "sensitive_post_parameters")
    if can_retry and request.method == "POST" and not takes_secrets:
        context |= {"csrf_token": get_token(request), "action": request.get_full_path()}
        context["posted"] = [
            (name, value)
            for name, values in request.POST.lists()
            for value in values
            if name != "csrfmiddlewaretoken"
        ]
    return HttpResponse(render_to_string("failure.html", context), status=status)


def csrf_failed(request: HttpRequest, reason: str = "") -> HttpResponse:
    if request.path.startswith("/api/"):
        return failure(request, 404, "There is no such call. /api/v1/docs lists them.")
    if "Origin" in reason or "Referer" in reason:
        message = (
            "The form came from another address than this server expects, so nothing was done. "
            "An admin should set REVIEW_INBOX_URL to the address that people use."
        )
    elif (
        reason == REASON_NO_CSRF_COOKIE and settings.CSRF_COOKIE_SECURE and not request.is_secure()
    ):
        message = (
            "This server's cookies need HTTPS, so nothing was done. Use the address in "
            "REVIEW_INBOX_URL, or have an admin correct it."
        )
    else:
        message = "This page has expired, so nothing was done. Reload it and try again."
    return failure(request, 403, message)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    return failure(request, 400, "The request is malformed, or has too many fields.")


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return failure(request, 404, "There is nothing at this address.")


def server_error(request: HttpRequest) -> HttpResponse:
    return failure(request, 500, "Something went wrong on the server. Its log has the details.")
