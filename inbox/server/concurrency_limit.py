"""Lets requests into Django a few at a time, in the order they came.

Each runs in a thread. Hundreds of them would share one interpreter, so each would hold its database
connection and its locks for far longer, and the rest time out. In a queue they are only late.
"""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

AT_ONCE = 3
# One that takes longer is waiting on something else, such as a lock or a slow upload.
LONGEST_TURN_SECONDS = 0.5


class ConcurrencyLimit:
    def __init__(self, app: Callable[..., Awaitable[None]]) -> None:
        self.app = app
        self._gates: dict[asyncio.AbstractEventLoop, asyncio.Semaphore] = {}

    async def __call__(self, scope: dict[str, Any], receive: Any, send: Any) -> None:
        loop = asyncio.get_running_loop()
        if loop not in self._gates:
            self._gates = {loop: asyncio.Semaphore(AT_ONCE)}
        # A busy process is still alive, and a thread's pages mostly wait for its deployment.
        if scope["path"] == "/healthz" or "/threads/" in scope["path"]:
            return await self.app(scope, receive, send)
        await (gate := self._gates[loop]).acquire()
        turn = [gate]

        def make_way() -> None:
            if turn:
                turn.pop().release()

        async def sending(message: Mapping[str, Any]) -> None:
            make_way()
            await send(message)

        overdue = loop.call_later(LONGEST_TURN_SECONDS, make_way)
        try:
            await self.app(scope, receive, sending)
        finally:
            overdue.cancel()
            make_way()
