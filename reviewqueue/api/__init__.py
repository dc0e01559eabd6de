"""The JSON API. It parses, calls what the pages call, and renders."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_safe
from ninja import NinjaAPI
from ninja.errors import AuthenticationError, HttpError, ValidationError
from ninja.openapi.schema import OpenAPISchema
from ninja.operation import Operation
from ninja.parser import Parser
from ninja.security import HttpBearer

from reviewqueue.api import (
    action_views,
    ag_ui,
    audit,
    changes,
    channels,
    cover,
    examples,
    inboxes,
    items,
    policies,
    privacy,
    pushing,
    reasons,
    story,
    threads,
    workflow,
    working_hours,
)
from reviewqueue.api.reference import Reference
from reviewqueue.core.access import Actor
from reviewqueue.lib import jsontext
from reviewqueue.lib.errors import Refused
from reviewqueue.push.limits import OverLimit
from reviewqueue.questions.model import InvalidAnswer


class StrictJson(Parser):
    def parse_body(self, request: HttpRequest) -> Any:
        return jsontext.parse(request.body)


class Api(NinjaAPI):
    def get_openapi_schema(self, **_path: Any) -> OpenAPISchema:
        """Built once, since that is slow and anyone may ask. The API is at only one path."""
        return self._document

    @cached_property
    def _document(self) -> OpenAPISchema:
        return super().get_openapi_schema()

    def get_openapi_operation_id(self, operation: Operation) -> str:
        """Generated clients name their methods after it, so it leaves our modules out."""
        return operation.view_func.__name__


def build_api(find_actor: Callable[[str], Actor | None]) -> NinjaAPI:
    class BearerToken(HttpBearer):
        def authenticate(self, request: HttpRequest, token: str) -> Actor | None:
            return find_actor(token)

    api = Api(
        title="Review Inbox",
        version="1",
        description="Send `Authorization: Bearer TOKEN`. A token has only its user's rights.",
        urls_namespace="api",
        auth=BearerToken(),
        parser=StrictJson(),
        docs=Reference(),
        docs_decorator=lambda view: csrf_exempt(require_safe(view)),
    )
    for area in (
        items,
        pushing,
        ag_ui,
        threads,
        inboxes,
        changes,
        policies,
        working_hours,
        cover,
        workflow,
        action_views,
        privacy,
        audit,
        story,
        examples,
        reasons,
        channels,
    ):
        api.add_router("", area.router)
    for kind in (Refused, InvalidAnswer, ValidationError, AuthenticationError, HttpError):
        api.add_exception_handler(kind, _explain)
    return api


def _explain(request: HttpRequest, error: Any) -> HttpResponse:
    if isinstance(error, AuthenticationError):
        detail = "Send a valid API token, as Authorization: Bearer TOKEN."
        return JsonResponse({"detail": detail}, status=401, headers={"WWW-Authenticate": "Bearer"})
    if isinstance(error, InvalidAnswer):
        problems = [vars(problem) for problem in error.problems]
        return JsonResponse({"detail": str(error), "problems": problems}, status=422)
    if isinstance(error, ValidationError):
        causes = (f"{_place(each['loc'])}: {each['msg']}." for each in error.errors[:10])
        return JsonResponse({"detail": " ".join(causes)}, status=422)
    if isinstance(error.__cause__, MemoryError | OSError):  # Ninja blames the body for any fault.
        detail = (
            "The server ran short of memory or disk space while it read the body. Nothing was "
            "done. Try again in a moment."
        )
        return JsonResponse({"detail": detail}, status=503, headers={"Retry-After": "3"})
    if isinstance(error.__cause__, jsontext.BadJson):
        return JsonResponse({"detail": f"The body cannot be read. {error.__cause__}"}, status=422)
    status = error.status if isinstance(error, Refused) else error.status_code
    headers = {"Retry-After": str(error.retry_after)} if isinstance(error, OverLimit) else {}
    return JsonResponse({"detail": str(error)}, status=status, headers=headers)


def _place(location: tuple[object, ...]) -> str:
    # The first step says body or query, and for a body the second is our own parameter's name.
    steps = location[2:] if location[0] == "body" else location[1:]
    return ".".join(map(str, steps)) or "The body"
