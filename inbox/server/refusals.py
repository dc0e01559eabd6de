"""Refuses a request before it reaches Django."""

import json
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

Message = Mapping[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]


async def refuse(
    send: Send, status: int, text: str, *, as_json: bool, retry_after: int = 0, close: bool = False
) -> None:
    kind = b"application/json" if as_json else b"text/plain; charset=utf-8"
    headers = [(b"content-type", kind), (b"cache-control", b"no-store")]
    headers += [(b"retry-after", b"%d" % retry_after)] if retry_after else []
    headers += [(b"connection", b"close")] if close else []
    body = json.dumps({"detail": text}) if as_json else text
    await send({"type": "http.response.start", "status": status, "headers": headers})
    await send({"type": "http.response.body", "body": body.encode()})
