"""HTTP with limits, whose every failure says whether the request can have been carried out."""

import json
import socket
import ssl
import time
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import cache
from typing import Any

import httpcore
import httpx

from reviewqueue.jsontext import storable
from reviewqueue.sources.addresses import BadAddress, refuse_link_local
from reviewqueue.sources.base import (
    LastCheck,
    Rejected,
    SourceError,
    Target,
    TooLarge,
    Unavailable,
    Uncertain,
)

MAX_REPLY_BYTES = 64 * 1024 * 1024
MAX_REPLY_SECONDS = 30.0
CONNECT_SECONDS = 5.0
LONGEST_RETRY_AFTER = 3600.0

_last_check: ContextVar[LastCheck | None] = ContextVar("last_check", default=None)


def client_for(target: Target) -> httpx.Client:
    headers = dict(target.headers) | {"Accept-Encoding": "identity"}
    if target.api_key:
        headers["x-api-key"] = target.api_key
    return httpx.Client(
        base_url=target.url, headers=headers, transport=_Transport(target), trust_env=False
    )


@contextmanager
def checked_last(check: LastCheck) -> Iterator[None]:
    """Runs the check once connected, just before each request's first byte."""
    token = _last_check.set(check)
    try:
        yield
    finally:
        _last_check.reset(token)


class _Transport(httpx.BaseTransport):
    def __init__(self, target: Target) -> None:
        values = [target.api_key, *(value for _, value in target.headers)]
        self._secrets = [word for value in values for word in value.split() if len(word) > 6]
        self._pool = httpcore.ConnectionPool(
            ssl_context=_certificates(),
            proxy=_proxy_for(httpx.URL(target.url)),
            network_backend=_CheckedNetwork(),
            max_connections=32,
            # Shorter than servers keep them, so that no answer is written to a dying connection.
            keepalive_expiry=2,
        )

    def close(self) -> None:
        self._pool.close()

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        left = False

        def trace(event: str, details: dict[str, Any]) -> None:
            nonlocal left
            starts = event.endswith("send_request_headers.started")
            if starts and details["request"].method != b"CONNECT":
                if check := _last_check.get():
                    check()
                left = True

        try:
            response = self._exchange(request, trace)
        except (httpcore.TimeoutException, httpcore.NetworkError, httpcore.ProtocolError,
                httpcore.ProxyError, OSError) as error:  # fmt: skip
            if not left:
                raise Unavailable(f"The deployment is unreachable: {_reason(error)}.") from None
            if isinstance(error, httpcore.TimeoutException):
                raise _too_slow() from None
            raise Uncertain("The deployment dropped the connection before it replied.") from None
        if not response.is_success:
            raise self._failure(response)
        return response

    def _exchange(self, request: httpx.Request, trace: Any) -> httpx.Response:
        deadline = time.monotonic() + MAX_REPLY_SECONDS
        timeouts = dict.fromkeys(("read", "write", "pool"), MAX_REPLY_SECONDS)
        body = bytearray()
        with self._pool.stream(
            request.method,
            str(request.url),
            headers=request.headers.raw,
            content=request.read() or None,
            extensions={"trace": trace, "timeout": timeouts | {"connect": CONNECT_SECONDS}},
        ) as reply:
            for chunk in reply.iter_stream():
                body += chunk
                if len(body) > MAX_REPLY_BYTES:
                    raise TooLarge("The deployment's reply was larger than 64 MB.")
                if time.monotonic() > deadline:
                    raise _too_slow()
        # Nothing is decompressed, so the size limit is a limit on memory too.
        headers = [pair for pair in reply.headers if pair[0].lower() != b"content-encoding"]
        return httpx.Response(reply.status, headers=headers, content=bytes(body))

    def _failure(self, response: httpx.Response) -> SourceError:
        status = response.status_code
        if status in (401, 403):
            return Unavailable(
                f"The deployment refused the API key or headers, or wants some (HTTP {status})."
            )
        if status == 409:
            return Unavailable("The thread is busy with another run (HTTP 409).")
        if status == 429:
            return Unavailable(
                "The deployment asked for fewer requests (HTTP 429).", _retry_after(response)
            )
        if 300 <= status < 400:
            return Uncertain(
                f"The deployment answered with a redirect (HTTP {status}), and those are not "
                "followed. If it has moved, give the inbox its new URL."
            )
        detail = self._detail(response)
        if status >= 500 or status in (408, 499):
            return Uncertain(f"The deployment failed (HTTP {status}). {detail or ''}".strip())
        if detail is None and status != 413:
            # Such as a gateway's own page while the deployment behind it restarts.
            return Unavailable(f"This is not a LangGraph server: it answered HTTP {status}.")
        said = f"The deployment refused the request (HTTP {status}). {detail or ''}"
        return Rejected(said.strip(), status)

    def _detail(self, response: httpx.Response) -> str | None:
        try:
            body = json.loads(response.content)
        except (ValueError, RecursionError):
            return None
        detail = (body.get("detail") or body.get("message")) if isinstance(body, dict) else None
        text = str(detail or "")
        for secret in self._secrets:
            text = text.replace(secret, "…")
        return storable(text, 300)


class _CheckedNetwork(httpcore.SyncBackend):
    """Connects to the very address that was checked, so a name cannot be repointed in between."""

    def connect_tcp(
        self,
        host: str,
        port: int,
        timeout: float | None = None,
        local_address: str | None = None,
        socket_options: Any = None,
    ) -> httpcore.NetworkStream:
        *others, last = resolve(host, port)
        for address in others:
            try:
                return super().connect_tcp(address, port, timeout, local_address, socket_options)
            except (httpcore.ConnectError, httpcore.ConnectTimeout):
                continue
        return super().connect_tcp(last, port, timeout, local_address, socket_options)


def resolve(host: str, port: int) -> list[str]:
    addresses = [str(row[4][0]) for row in socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)]
    try:
        for address in addresses:
            refuse_link_local(address)
    except BadAddress as error:
        raise Unavailable(f"{host} cannot be used: {error}") from None
    return addresses


@cache
def _certificates() -> ssl.SSLContext:
    return httpx.create_ssl_context()


def _proxy_for(url: httpx.URL) -> httpcore.Proxy | None:
    # Only for https: a proxy would read the key out of anything else.
    address = urllib.request.getproxies().get("https")
    if url.scheme != "https" or not address or urllib.request.proxy_bypass(url.host):
        return None
    proxy = httpx.Proxy(address if "://" in address else f"http://{address}")
    return httpcore.Proxy(str(proxy.url), auth=proxy.raw_auth)


def _too_slow() -> TooLarge:
    return TooLarge(f"The deployment took more than {MAX_REPLY_SECONDS:.0f} s to reply.")


def _reason(error: Exception) -> str:
    if isinstance(error, socket.gaierror):
        return "its host name was not found"
    if isinstance(error, httpcore.TimeoutException):
        return "the connection timed out"
    if "refused" in str(error):
        return "nothing is listening at that address"
    if "SSL" in str(error):
        return f"TLS failed ({storable(str(error), 160)})"
    return storable(str(error), 160) or type(error).__name__


def _retry_after(response: httpx.Response) -> float:
    value = response.headers.get("Retry-After", "").strip()
    try:
        if value.isdecimal():
            seconds = float(value)
        else:
            seconds = (parsedate_to_datetime(value) - datetime.now(UTC)).total_seconds()
    except (ValueError, TypeError):
        return 0
    return max(0, min(seconds, LONGEST_RETRY_AFTER))
