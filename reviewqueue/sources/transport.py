"""HTTP with limits, whose every failure says whether the request can have been carried out."""

import socket
import ssl
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache, partial
from typing import Any

import httpcore
import httpx

from reviewqueue.lib.jsontext import storable
from reviewqueue.sources import oauth
from reviewqueue.sources.addresses import BadAddress, refuse_link_local
from reviewqueue.sources.base import (
    LastCheck,
    OAuthClient,
    SourceError,
    Target,
    TooLarge,
    Unavailable,
    Uncertain,
)
from reviewqueue.sources.proxies import proxy_for
from reviewqueue.sources.refusals import BEARS_TOKEN, error_for

MAX_REPLY_BYTES = 64 * 1024 * 1024
MAX_REPLY_SECONDS = 30.0
CONNECT_SECONDS = 5.0
WRITE_BYTES = 64 * 1024

_last_check: ContextVar[LastCheck | None] = ContextVar("last_check", default=None)
_deadline: ContextVar[float] = ContextVar("deadline")


# Reads a reply that is not a success, given the secrets that its message must not repeat.
Refusal = Callable[[httpx.Response, Sequence[str]], SourceError]


def client_for(
    target: Target,
    refusal: Refusal = error_for,
    peer: str = "deployment",
    transport: httpx.BaseTransport | None = None,
) -> httpx.Client:
    headers = httpx.Headers(dict(target.headers), encoding="utf-8")
    headers["Accept-Encoding"] = "identity"
    if target.api_key:
        headers["x-api-key"] = target.api_key
    transport = transport or Transport(target, refusal, peer)
    return httpx.Client(
        base_url=target.url,
        headers=headers,
        transport=transport,
        trust_env=False,
        event_hooks={"response": [_untie]},
    )


def _untie(reply: httpx.Response) -> None:
    """httpx ties a reply to its stream in a cycle, which would keep it until a full collection."""
    reply.stream = httpx.ByteStream(reply.read())


def _token_server(client: OAuthClient, seconds: float) -> httpx.Client:
    target, refusal = Target(client.token_url), partial(oauth.refusal, client)
    return client_for(target, transport=Transport(target, refusal, "token server", seconds))


def reach(target: Target, peer: str) -> None:
    """Connects as a request would, and hangs up before its first byte."""

    class Reached(Exception):
        pass

    def hang_up() -> None:
        raise Reached

    with suppress(Reached), checked_last(hang_up), client_for(target, peer=peer) as client:
        client.options(target.url)


@contextmanager
def checked_last(check: LastCheck | None) -> Iterator[None]:
    """Runs the check once connected, just before each request's first byte."""
    token = _last_check.set(check)
    try:
        yield
    finally:
        _last_check.reset(token)


def allow(seconds: float) -> None:
    """From now, for all that remains of the exchange under way."""
    _deadline.set(time.monotonic() + seconds)


class Transport(httpx.BaseTransport):
    """For other limits, override `exchange`, and build it from the methods that follow it."""

    def __init__(
        self,
        target: Target,
        refusal: Refusal = error_for,
        peer: str = "deployment",
        seconds: float | None = None,
    ) -> None:
        self._limit = seconds
        self._refusal, self._peer, self._oauth = refusal, peer, target.oauth
        self._secrets = [target.api_key, *(value for _, value in target.headers)]
        self._pool = httpcore.ConnectionPool(
            ssl_context=_certificates(),
            proxy=proxy_for(httpx.URL(target.url)),
            network_backend=_CheckedNetwork(),
            max_connections=32,
            # Shorter than servers keep them, so that no answer is written to a dying connection.
            keepalive_expiry=2,
        )

    def close(self) -> None:
        self._pool.close()

    @property
    def _seconds(self) -> float:
        return self._limit or MAX_REPLY_SECONDS

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        token, left = self._authorize(request), False

        def trace(event: str, details: dict[str, Any]) -> None:
            nonlocal left
            starts = event.endswith("send_request_headers.started")
            if starts and details["request"].method != b"CONNECT":
                if check := _last_check.get():
                    check()
                left = True

        try:
            response = self.exchange(request, trace)
        except httpcore.LocalProtocolError:
            # Its own message quotes the header.
            raise Unavailable(
                "The API key or a header holds a character that cannot be sent. Enter it again."
            ) from None
        except (httpcore.TimeoutException, httpcore.NetworkError, httpcore.ProtocolError,
                httpcore.ProxyError, OSError) as error:  # fmt: skip
            if not left:
                raise Unavailable(f"The {self._peer} is unreachable: {_reason(error)}.") from None
            if isinstance(error, httpcore.TimeoutException):
                raise _too_slow(self._peer, self._seconds) from None
            raise Uncertain(f"The {self._peer} dropped the connection before it replied.") from None
        if not response.is_success:
            response.request = request
            if self._oauth:
                oauth.tokens_of(self._oauth).note_refusal(token, response.status_code)
            raise self._refusal(response, [*self._secrets, token])
        return response

    def _authorize(self, request: httpx.Request) -> str:
        if self._oauth is None:
            return ""
        # The check is for the request itself, and so also counts the time that this takes.
        with checked_last(None):
            token = oauth.tokens_of(self._oauth).current(_token_server, self._seconds)
        request.headers["Authorization"] = f"Bearer {token}"
        request.extensions[BEARS_TOKEN] = True
        return token

    def exchange(self, request: httpx.Request, trace: Any) -> httpx.Response:
        allow(self._seconds)
        timeouts = {"pool": self._seconds, "connect": min(self._seconds, CONNECT_SECONDS)}
        body = bytearray()
        with self.open_reply(request, trace, timeouts) as reply:
            for chunk in reply.iter_stream():
                self.take(body, chunk)
        return self.whole(reply, body)

    @contextmanager
    def open_reply(
        self, request: httpx.Request, trace: Any, timeouts: dict[str, float]
    ) -> Iterator[httpcore.Response]:
        with self._pool.stream(
            request.method,
            str(request.url),
            headers=request.headers.raw,
            content=request.read() or None,
            extensions={"trace": trace, "timeout": timeouts},
        ) as reply:
            yield reply
            # After an unhandled error uvicorn hangs up unannounced, which would put the next
            # request on this connection in doubt.
            if reply.status == 500:
                reply.extensions["network_stream"].close()

    def take(self, body: bytearray, chunk: bytes) -> None:
        body.extend(chunk)
        if len(body) > MAX_REPLY_BYTES:
            raise TooLarge(f"The {self._peer}'s reply was larger than 64 MB.")

    @staticmethod
    def whole(reply: httpcore.Response, body: bytearray, **extensions: bool) -> httpx.Response:
        # Nothing is decompressed, so the size limit is a limit on memory too.
        headers = [pair for pair in reply.headers if pair[0].lower() != b"content-encoding"]
        return httpx.Response(
            reply.status, headers=headers, content=bytes(body), extensions=extensions
        )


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
        rest = (port, timeout, local_address, socket_options)
        for address in others:
            try:
                return _TimedStream(super().connect_tcp(address, *rest))
            except (httpcore.ConnectError, httpcore.ConnectTimeout):
                continue
        return _TimedStream(super().connect_tcp(last, *rest))


class _TimedStream(httpcore.NetworkStream):
    """One deadline for a whole exchange. A timeout for each read never ends a slow drip."""

    def __init__(self, stream: httpcore.NetworkStream) -> None:
        self._stream = stream

    def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        return self._stream.read(max_bytes, _time_left())

    def write(self, buffer: bytes, timeout: float | None = None) -> None:
        for start in range(0, len(buffer), WRITE_BYTES):
            self._stream.write(buffer[start : start + WRITE_BYTES], _time_left())

    def start_tls(
        self,
        ssl_context: ssl.SSLContext,
        server_hostname: str | None = None,
        timeout: float | None = None,
    ) -> httpcore.NetworkStream:
        return _TimedStream(self._stream.start_tls(ssl_context, server_hostname, timeout))

    def get_extra_info(self, info: str) -> Any:
        return self._stream.get_extra_info(info)

    def close(self) -> None:
        self._stream.close()


def _time_left() -> float:
    seconds = _deadline.get() - time.monotonic()
    if seconds <= 0:
        raise httpcore.ReadTimeout
    return seconds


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


def _too_slow(peer: str, seconds: float) -> TooLarge:
    return TooLarge(f"The {peer} took more than {seconds:g} s to reply.")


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
