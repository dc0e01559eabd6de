"""What every request and response passes through."""

from collections.abc import Callable

from django.core.exceptions import DisallowedHost
from django.http import HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.middleware.gzip import GZipMiddleware

from inbox import assets
from inbox.server.probes import PROBES

Handler = Callable[[HttpRequest], HttpResponseBase]

CONTENT_SECURITY_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)


def front_door(handle: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponseBase:
        # A load balancer probes by address, which is no allowed host.
        if probe := PROBES.get(request.path):
            return probe(request)
        if mistake := _wrong_way_in(request):
            if request.path.startswith("/api/"):
                return JsonResponse({"detail": mistake}, status=400)
            return HttpResponse(f"{mistake}\n", content_type="text/plain", status=400)
        return assets.serve(request) or handle(request)

    return middleware


def _wrong_way_in(request: HttpRequest) -> str:
    try:
        request.get_host()
    except DisallowedHost:
        return (
            "Review Inbox does not answer to this host name. Set REVIEW_INBOX_URL to the "
            "address that people use, or add the name to REVIEW_INBOX_ALLOWED_HOSTS."
        )
    # Otherwise everyone would share the proxy's address, and so one another's lock-outs.
    if request.META.get("HTTP_X_FORWARDED_PROTO") == "https" and not request.is_secure():
        return (
            "This request came through a proxy that Review Inbox does not trust. Add its address, "
            f"{request.META.get('REMOTE_ADDR')}, to REVIEW_INBOX_TRUSTED_PROXIES."
        )
    return ""


def security_headers(handle: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponseBase:
        response = handle(request)
        # The page of an item names the hosts whose images its inbox shows.
        images = " ".join(["data:", *getattr(response, "image_origins", ())])
        policy = CONTENT_SECURITY_POLICY.replace("data:", images)
        response.headers.setdefault("Content-Security-Policy", policy)
        # Back must show what is true now, and a shared computer must keep no payloads.
        response.headers.setdefault("Cache-Control", "no-store")
        return response

    return middleware


class Compression(GZipMiddleware):
    def process_response(
        self, request: HttpRequest, response: HttpResponseBase
    ) -> HttpResponseBase:
        return response if response.streaming else super().process_response(request, response)
