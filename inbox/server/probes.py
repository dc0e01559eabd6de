"""What load balancers and Prometheus ask for."""

import hmac

from django.conf import settings
from django.db import DatabaseError, InterfaceError, connection
from django.http import HttpRequest, HttpResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from inbox.startup import schema
from reviewqueue.queue.metrics import Metrics


def alive(request: HttpRequest) -> HttpResponse:
    return _plain("ok")


def ready(request: HttpRequest) -> HttpResponse:
    try:
        tables = schema.compare()
    except (DatabaseError, InterfaceError) as error:
        return _database_away(error)
    return _plain("ok") if tables is schema.Tables.CURRENT else _plain(tables.value, 503)


def metrics(request: HttpRequest) -> HttpResponse:
    if not settings.METRICS_TOKEN:
        return _plain("Metrics are off. Set REVIEW_INBOX_METRICS_TOKEN to turn them on.", 404)
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    matches = hmac.compare_digest(token.strip().encode(), settings.METRICS_TOKEN.encode())
    if scheme.lower() != "bearer" or not matches:
        refusal = _plain("Send REVIEW_INBOX_METRICS_TOKEN as Authorization: Bearer TOKEN.", 401)
        refusal["WWW-Authenticate"] = "Bearer"
        return refusal
    try:
        return _response(generate_latest(Metrics()), CONTENT_TYPE_LATEST, 200)
    except (DatabaseError, InterfaceError) as error:
        return _database_away(error)


PROBES = {"/healthz": alive, "/readyz": ready, "/metrics": metrics}


def _database_away(error: Exception) -> HttpResponse:
    # Anyone may ask, and PostgreSQL's own words name its host and user.
    cause = error if connection.vendor == "sqlite" else "PostgreSQL does not answer, or refuses"
    return _plain(f"The database cannot be used: {cause}.", 503)


def _plain(line: str, status: int = 200) -> HttpResponse:
    return _response(f"{line}\n".encode(), "text/plain; charset=utf-8", status)


def _response(body: bytes, kind: str, status: int) -> HttpResponse:
    return HttpResponse(body, kind, status, headers={"Cache-Control": "no-store"})
