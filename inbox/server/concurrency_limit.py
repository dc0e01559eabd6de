"""Lets requests into Django a few at a time, in the order they came.

Each runs in a thread. Hundreds of them would share one interpreter, so each would hold its database
connection and its locks for far longer, and the rest time out. In a queue they are only late.

A page's background refreshes go in one at a time, and are refused while people are kept waiting.
"""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any

from inbox.server.refusals import Message, Send, refuse

AT_ONCE = 3
# One that takes longer is waiting on something else, such as a lock.
LONGEST_TURN_SECONDS = 0.5
BUSY_SECONDS = 1.0  # After a request had to wait.
BACKGROUND = "/refresh/"
BUSY = "The server is busy, so this page may be out of date. Decisions are still taken."


@dataclass
class _Gates:
    all: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(AT_ONCE))
    background: asyncio.Semaphore = field(default_factory=asyncio.Semaphore)
    busy_until: float = 0


class ConcurrencyLimit:
    def __init__(self, app: Callable[..., Awaitable[None]]) -> None:
        self.app = app
        self._gates: dict[asyncio.AbstractEventLoop, _Gates] = {}

    async def __call__(self, scope: dict[str, Any], receive: Any, send: Send) -> None:
        loop = asyncio.get_running_loop()
        if loop not in self._gates:
            self._gates = {loop: _Gates()}
        # A busy process is still alive, and a thread's pages mostly wait for its deployment.
        if scope["path"] == "/healthz" or "/threads/" in scope["path"]:
            return await self.app(scope, receive, send)
        gates, held = self._gates[loop], list[asyncio.Semaphore]()

        def make_way() -> None:
            while held:
                held.pop().release()

        async def sending(message: Message) -> None:
            make_way()
            await send(message)

        if scope["path"] == BACKGROUND:
            await gates.background.acquire()
            held.append(gates.background)
            if gates.all.locked() or loop.time() < gates.busy_until:
                return await refuse(sending, 503, BUSY, as_json=False, retry_after=3)
        elif gates.all.locked():
            gates.busy_until = loop.time() + BUSY_SECONDS
        await gates.all.acquire()
        held.append(gates.all)
        overdue = loop.call_later(LONGEST_TURN_SECONDS, make_way)
        try:
            await self.app(scope, receive, sending)
        finally:
            overdue.cancel()
            make_way()
