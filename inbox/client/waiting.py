"""All that differs between sync and async.

The client is written once, as coroutines. With Blocking none of them ever suspends, so they run to
their end in one step, with no event loop.
"""

import asyncio
import threading
import time
from collections.abc import Coroutine
from concurrent.futures import Future
from typing import Any, Protocol, TypeVar

import httpx

T = TypeVar("T")


class Waiting(Protocol):
    async def send(self, request: httpx.Request) -> httpx.Response: ...

    async def send_within(self, request: httpx.Request, seconds: float) -> httpx.Response:
        """Or TimeoutError. httpx's own limits cover neither DNS nor a reply that trickles in."""

    async def sleep(self, seconds: float) -> None: ...

    async def call(self, target: Any, method: str, *args: Any, **options: Any) -> Any:
        """A LangGraph method, by the name of its sync form."""

    async def checkpoints(self, checkpointer: Any, config: Any) -> list[Any]: ...


class Blocking:
    def __init__(self, http: httpx.Client) -> None:
        self._http = http

    async def send(self, request: httpx.Request) -> httpx.Response:
        return self._http.send(request, follow_redirects=False)

    async def send_within(self, request: httpx.Request, seconds: float) -> httpx.Response:
        reply: Future[httpx.Response] = Future()

        def send() -> None:
            try:
                reply.set_result(finish(self.send(request)))
            except Exception as error:
                reply.set_exception(error)

        threading.Thread(target=send, daemon=True).start()  # An executor's would delay the exit.
        return reply.result(seconds)

    async def sleep(self, seconds: float) -> None:
        time.sleep(seconds)

    async def call(self, target: Any, method: str, *args: Any, **options: Any) -> Any:
        return getattr(target, method)(*args, **options)

    async def checkpoints(self, checkpointer: Any, config: Any) -> list[Any]:
        return list(checkpointer.list(config))


class Awaiting:
    def __init__(self, http: httpx.AsyncClient) -> None:
        self._http = http

    async def send(self, request: httpx.Request) -> httpx.Response:
        return await self._http.send(request, follow_redirects=False)

    async def send_within(self, request: httpx.Request, seconds: float) -> httpx.Response:
        async with asyncio.timeout(seconds):
            return await self.send(request)

    async def sleep(self, seconds: float) -> None:
        await asyncio.sleep(seconds)

    async def call(self, target: Any, method: str, *args: Any, **options: Any) -> Any:
        return await getattr(target, f"a{method}")(*args, **options)

    async def checkpoints(self, checkpointer: Any, config: Any) -> list[Any]:
        return [each async for each in checkpointer.alist(config)]


def finish(steps: Coroutine[Any, Any, T]) -> T:
    try:
        steps.send(None)
    except StopIteration as stop:
        result: T = stop.value
        return result
    raise RuntimeError("A blocking call was suspended.")
