"""A setting's GET has an ETag, and a write with a stale If-Match is refused."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.http import HttpRequest, HttpResponseBase
from ninja.decorators import decorate_view

from reviewqueue.api.shapes import ERRORS
from reviewqueue.core.locks import checked_under_lock
from reviewqueue.core.preconditions import Stale, Values, version_of

WRITE_ERRORS = ERRORS | {Stale.status}
STALE = (
    "These settings have changed since the ETag in If-Match was read, so nothing was done. "
    "GET them again, and send the new ETag."
)

Call = Callable[..., Any]


def etag(read: Callable[..., Values]) -> Callable[[Call], Call]:
    """`read` takes the call's parameters. A write names the same one as its GET."""

    def decorate(call: Call) -> Call:
        @wraps(call)
        def checked(request: HttpRequest, **parameters: Any) -> Any:
            if request.method == "GET":
                # Before the call reads, so that a tag is never newer than its body.
                request.etag = version_of(read(**parameters))  # type: ignore[attr-defined]
            # Compression marks a tag as weak, though the settings behind it are the same.
            given = request.headers.get("If-Match", "*").split(",")
            tags = {each.strip().removeprefix("W/").strip('"') for each in given}

            def check() -> None:
                if "*" not in tags and version_of(read(**parameters)) not in tags:
                    raise Stale(STALE)

            with checked_under_lock(check):
                return call(request, **parameters)

        return decorate_view(_with_header)(checked)

    return decorate


def _with_header(run: Callable[..., HttpResponseBase]) -> Callable[..., HttpResponseBase]:
    def tagged(request: HttpRequest, **parameters: Any) -> HttpResponseBase:
        response = run(request, **parameters)
        if response.status_code == 200 and (tag := getattr(request, "etag", "")):
            response["ETag"] = f'"{tag}"'
        return response

    return tagged
