"""Posts one run to an endpoint and listens until it ends. Nothing is ever sent twice from here."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import httpcore
import httpx

from reviewqueue.lib import jsontext
from reviewqueue.lib.jsontext import JsonObject
from reviewqueue.sources import refusals, transport
from reviewqueue.sources.ag_ui.events import BadEvent, events_in
from reviewqueue.sources.ag_ui.run_parser import Ending, RunParser
from reviewqueue.sources.base import (
    LastCheck,
    Rejected,
    SourceError,
    Target,
    Unavailable,
    Uncertain,
    Untraceable,
)

MAX_RUN_SECONDS = 3600.0
MAX_RUN_BYTES = 256 * 1024 * 1024

_PARSER, _ENDING = "parser", "ending"  # Extensions of a request and of its response.


def run(target: Target, request: JsonObject, last_check: LastCheck) -> Ending:
    """Raises Unavailable or Rejected if nothing ran, and Untraceable if its end was not heard."""
    headers = httpx.Headers(dict(target.headers), encoding="utf-8")
    headers.update(
        {
            "Accept": "text/event-stream",
            "Accept-Encoding": "identity",
            "Content-Type": "application/json",
        }
    )
    try:
        with (
            httpx.Client(transport=_Listening(target), trust_env=False) as client,
            transport.checked_last(last_check),
        ):
            response = client.post(
                target.url,
                content=jsontext.dump(request).encode(),
                headers=headers,
                extensions={_PARSER: RunParser(request)},
            )
    except Uncertain as error:
        # An endpoint cannot be asked later what became of a run.
        raise Untraceable(str(error)) from None
    ending: Ending = response.extensions[_ENDING]
    return ending


class _Listening(transport.Transport):
    """The usual transport, with a run's limits in place of a reply's."""

    def __init__(self, target: Target) -> None:
        super().__init__(target, _refusal, "endpoint")

    def exchange(self, request: httpx.Request, trace: Any) -> httpx.Response:
        transport.allow(MAX_RUN_SECONDS)
        timeouts = dict.fromkeys(("pool", "connect"), transport.CONNECT_SECONDS)
        body = bytearray()
        try:
            with self.open_reply(request, trace, timeouts) as reply:
                if 200 <= reply.status < 300:
                    ending = _listen(request.extensions[_PARSER], reply.iter_stream())
                    return httpx.Response(200, extensions={_ENDING: ending})
                transport.allow(transport.MAX_REPLY_SECONDS)
                for chunk in reply.iter_stream():
                    self.take(body, chunk)
        except httpcore.ReadTimeout:
            raise Uncertain("The endpoint did not finish its reply in time.") from None
        return self.whole(reply, body)


def _listen(parser: RunParser, chunks: Iterable[bytes]) -> Ending:
    try:
        ending = parser.until_the_end(events_in(_bounded(chunks)))
    except BadEvent as error:
        raise Uncertain(f"The endpoint's stream cannot be used. {error}") from None
    except httpcore.TimeoutException:
        raise Uncertain("The run did not end within an hour, so the inbox hung up.") from None
    except (httpcore.NetworkError, httpcore.ProtocolError, OSError):
        raise Uncertain("The stream was cut before the run ended.") from None
    if ending is None:
        raise Uncertain("The reply ended without RUN_FINISHED, or is not an AG-UI event stream.")
    return ending


def _bounded(chunks: Iterable[bytes]) -> Iterator[bytes]:
    size = 0
    for chunk in chunks:
        size += len(chunk)
        if size > MAX_RUN_BYTES:
            raise Uncertain("The run streamed more than 256 MB, so the inbox hung up.")
        yield chunk


def _refusal(response: httpx.Response, secrets: Sequence[str]) -> SourceError:
    """The endpoint's own words are left out: they may repeat the whole request."""
    status = response.status_code
    if status in (401, 403):
        what = refusals.refused(response, "the headers, or needs one that is missing")
        return Unavailable(f"The endpoint refused {what} (HTTP {status}).")
    if status in (409, 429):
        return Unavailable(f"The endpoint is busy (HTTP {status}).", refusals.retry_after(response))
    if 300 <= status < 400:
        moved = (
            f"The endpoint answered with a redirect (HTTP {status}), and those are not followed. "
            "Check its URL, down to the last slash."
        )
        # These two ask for the same request elsewhere, so it was not carried out here.
        return Rejected(moved, status) if status in (307, 308) else Uncertain(moved)
    if status >= 500 or status in (408, 499):
        return Uncertain(f"The endpoint failed (HTTP {status}).")
    hint = " Check its URL." if status in (404, 405) else ""
    return Rejected(f"The endpoint refused the request (HTTP {status}).{hint}", status)
