"""Requests to a LangGraph server, whose Retry-After holds for all of them."""

import json
import time
from collections.abc import Callable
from functools import partial
from typing import Any
from urllib.parse import quote, urlencode

import httpx
from langgraph_sdk.client import SyncHttpClient

from reviewqueue.lib import jsontext, large_json
from reviewqueue.sources.base import Target, Unavailable
from reviewqueue.sources.langgraph import replies
from reviewqueue.sources.langgraph.fidelity import WHOLE_NUMBERS
from reviewqueue.sources.transport import client_for


def _whole_number(digits: str) -> int | float:
    number = int(digits)
    return number if len(digits) < 19 or number in WHOLE_NUMBERS else jsontext.finite(digits)


# For large replies. It must read numbers as the SDK does, or a question's fingerprint would change.
_DECODER = json.JSONDecoder(
    parse_int=_whole_number, parse_float=jsontext.finite, parse_constant=jsontext.refuse_constant
)


class _LargeReply(Exception):
    """Takes a reply away from the SDK, which would build every repeat of a large value in it."""

    def __init__(self, body: bytes) -> None:
        self.body = body


def _take_if_large(reply: httpx.Response) -> None:
    if len(reply.content) >= large_json.LARGE:
        raise _LargeReply(reply.content)


def _decoded(request: Callable[..., object]) -> object:
    try:
        return request(on_response=_take_if_large)
    except _LargeReply as large:
        text = large.body.decode()
    return large_json.load(text, _DECODER)


def thread_path(key: str) -> str:
    return f"/threads/{quote(key, safe='').replace('.', '%2E')}"


class Caller:
    def __init__(self, target: Target, transport: httpx.BaseTransport | None) -> None:
        self.client = client_for(target, transport=transport)
        # Over our own client, the SDK cannot add a key from the environment or follow a redirect.
        self._http = SyncHttpClient(self.client)
        # Given a whole URL, httpx parses it once instead of three times.
        self._base = str(self.client.base_url).rstrip("/")
        self._rest = (0.0, "")  # Until when the server wants no requests, and how it said so.

    def close(self) -> None:
        self.client.close()

    def get(self, path: str, query: dict[str, Any] | None = None) -> object:
        url = self._base + path + (f"?{urlencode(query)}" if query else "")
        return self._call(partial(self._http.get, url))

    def post(self, path: str, body: dict[str, Any]) -> object:
        return self._call(partial(self._http.post, self._base + path, json=body))

    def _call(self, request: Callable[..., object]) -> object:
        until, refusal = self._rest
        if (left := until - time.monotonic()) > 0:
            raise Unavailable(refusal, left)
        try:
            return _decoded(request)
        except (ValueError, RecursionError):
            raise replies.not_langgraph() from None
        except Unavailable as error:
            self._rest = max(self._rest, (time.monotonic() + error.retry_after, str(error)))
            raise
