"""Every connection is an open file. When few are left, those that only wait give way to pages."""

import os
import resource
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from django.urls import reverse

from inbox.server.refusals import Message, Send, refuse

WANTED = 65536
# A new one is refused once more than this share of the limit is in use.
FOR_STREAMS = 0.5
FOR_LONG_POLLS = 0.75
COUNT_SECONDS = 0.2  # Counting takes longer the more there are.

REFUSAL = "The server has too many open connections to keep this one waiting. Try again."


def raise_limit() -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = WANTED if hard == resource.RLIM_INFINITY else min(hard, WANTED)
    if 0 <= soft < wanted:
        with suppress(ValueError, OSError):  # macOS can allow fewer than it says.
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


class OpenFiles:
    def __init__(self) -> None:
        self._share, self._counted_at = 0.0, float("-inf")

    def share_in_use(self) -> float:
        if time.monotonic() - self._counted_at > COUNT_SECONDS:
            self._counted_at = time.monotonic()
            limit = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
            try:
                self._share = len(os.listdir("/dev/fd")) / limit
            except FileNotFoundError:  # A container without /proc. Nothing is refused there.
                self._share = 0
            except OSError:  # Counting takes a file too.
                self._share = 1
        return self._share

    async def refuses_long_poll(self, send: Send) -> bool:
        if refuses := self.share_in_use() > FOR_LONG_POLLS:
            await _refuse(send)
        return refuses


class StreamLimit:
    def __init__(self, app: Callable[..., Awaitable[None]], files: OpenFiles) -> None:
        self.app, self._files = app, files

    async def __call__(self, scope: dict[str, Any], receive: Any, send: Send) -> None:
        if self._files.share_in_use() <= FOR_STREAMS:
            return await self.app(scope, receive, send)
        if scope["path"] == reverse("stream"):
            return await _refuse(send)

        # A page without a stream polls, and would keep its connection just as a stream does.
        async def then_close(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = [*message.get("headers", ()), (b"connection", b"close")]
                message = {**message, "headers": headers}
            await send(message)

        await self.app(scope, receive, then_close)


async def _refuse(send: Send) -> None:
    await refuse(send, 503, REFUSAL, as_json=True, retry_after=5, close=True)
