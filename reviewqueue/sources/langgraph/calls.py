"""Requests to a LangGraph server, whose Retry-After holds for all of them."""

import json
import time
from typing import Any
from urllib.parse import quote, urlencode

import httpx

from reviewqueue.lib import jsontext, large_json
from reviewqueue.sources.base import Target, Unavailable
from reviewqueue.sources.langgraph import replies
from reviewqueue.sources.langgraph.fidelity import WHOLE_NUMBERS
from reviewqueue.sources.transport import client_for


def _whole_number(digits: str) -> int | float:
    number = int(digits)
    return number if len(digits) < 19 or number in WHOLE_NUMBERS else jsontext.finite(digits)


# It reads numbers as LangGraph's SDK does, since a question's fingerprint depends on them.
_DECODER = json.JSONDecoder(
    parse_int=_whole_number, parse_float=jsontext.finite, parse_constant=jsontext.refuse_constant
)


def thread_path(key: str) -> str:
    return f"/threads/{quote(key, safe='').replace('.', '%2E')}"


class Caller:
    def __init__(self, target: Target, transport: httpx.BaseTransport | None) -> None:
        self.client = client_for(target, transport=transport)
        # Given a whole URL, httpx parses it once instead of three times.
        self._base = str(self.client.base_url).rstrip("/")
        self._rest = (0.0, "")  # Until when the server wants no requests, and how it said so.

    def close(self) -> None:
        self.client.close()

    def get(self, path: str, query: dict[str, Any] | None = None) -> object:
        url = self._base + path + (f"?{urlencode(query)}" if query else "")
        return self._call(self.client.build_request("GET", url))

    def post(self, path: str, body: dict[str, Any]) -> object:
        return self._call(self.client.build_request("POST", self._base + path, json=body))

    def _call(self, request: httpx.Request) -> object:
        until, refusal = self._rest
        if (left := until - time.monotonic()) > 0:
            raise Unavailable(refusal, left)
        try:
            text = self.client.send(request).content.decode()
            return large_json.load(text, _DECODER) if text else None
        except (ValueError, RecursionError):
            raise replies.not_langgraph() from None
        except Unavailable as error:
            self._rest = max(self._rest, (time.monotonic() + error.retry_after, str(error)))
            raise
