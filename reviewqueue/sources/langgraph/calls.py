"""Requests to a LangGraph server, whose Retry-After holds for all of them."""

import time
from collections.abc import Callable
from typing import Any
from urllib.parse import quote, urlencode

import httpx
from langgraph_sdk.client import SyncHttpClient

from reviewqueue.sources.base import Target, Unavailable
from reviewqueue.sources.langgraph import replies
from reviewqueue.sources.transport import client_for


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
        return self._call(lambda: self._http.get(url))

    def post(self, path: str, body: dict[str, Any]) -> object:
        return self._call(lambda: self._http.post(self._base + path, json=body))

    def _call(self, request: Callable[[], object]) -> object:
        until, refusal = self._rest
        if (left := until - time.monotonic()) > 0:
            raise Unavailable(refusal, left)
        try:
            return request()
        except ValueError:
            raise replies.not_langgraph() from None
        except Unavailable as error:
            self._rest = max(self._rest, (time.monotonic() + error.retry_after, str(error)))
            raise
