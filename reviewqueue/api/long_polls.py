"""Lets a request wait for an item outside Django, which keeps a thread for each open request.

A view that has no news asks to wait. Its reply is dropped, and the request is made again when the
item has finished or the time is up. So the token is checked afresh before an answer is given.
"""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from django.db import DatabaseError, InterfaceError, connection
from django.http import HttpRequest

from reviewqueue.push import answers
from reviewqueue.queue import changes

Message = Mapping[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]

LOOK_SECONDS = 0.2
_SCOPE_KEY = "review_inbox.wait"


@dataclass
class _Wait:
    item_id: int = 0
    seconds: float = 0


def wait_for(request: HttpRequest, item_id: int, seconds: float) -> None:
    """It has no effect under WSGI, or on a request that has waited already."""
    if wait := getattr(request, "scope", {}).get(_SCOPE_KEY):
        wait.item_id, wait.seconds = item_id, seconds


class LongPolls:
    def __init__(
        self, app: Callable[..., Awaitable[None]], refuses: Callable[[Send], Awaitable[bool]]
    ) -> None:
        """`refuses` is asked just before a wait, and has replied if it says so."""
        self.app, self._refuses = app, refuses
        self._waiting: dict[asyncio.Future[None], int] = {}
        self._watcher: asyncio.Task[None] | None = None

    async def __call__(self, scope: dict[str, Any], receive: Receive, send: Send) -> None:
        wait = _Wait()

        async def unless_waiting(message: Message) -> None:
            if not wait.seconds:
                await send(message)

        await self.app(scope | {_SCOPE_KEY: wait}, receive, unless_waiting)
        if wait.seconds and not await self._refuses(send) and await self._sleep(wait, receive):
            body = [{"type": "http.request"}]

            async def receive_again() -> Message:
                return body.pop() if body else await receive()

            await self.app(scope, receive_again, send)

    async def _sleep(self, wait: _Wait, receive: Receive) -> bool:
        """Whether the caller is still there."""
        woken: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        left = asyncio.ensure_future(receive())
        self._waiting[woken] = wait.item_id
        if self._watcher is None or self._watcher.done():
            self._watcher = asyncio.create_task(self._watch())
        try:
            either: list[asyncio.Future[Any]] = [woken, left]
            await asyncio.wait(either, timeout=wait.seconds, return_when=asyncio.FIRST_COMPLETED)
            return not left.done()
        finally:
            left.cancel()
            del self._waiting[woken]

    async def _watch(self) -> None:
        """One query on behalf of all who wait."""
        while self._waiting:
            finished = await asyncio.to_thread(_finished, list(set(self._waiting.values())))
            for woken, item_id in self._waiting.items():
                if (item_id in finished or changes.closing.is_set()) and not woken.done():
                    woken.set_result(None)
            await asyncio.sleep(LOOK_SECONDS)


def _finished(item_ids: list[int]) -> set[int]:
    try:
        with suppress(DatabaseError, InterfaceError):
            return set(answers.finished_among(item_ids))
        return set()
    finally:
        connection.close()
