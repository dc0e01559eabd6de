"""Lets large requests in a few at a time. Each takes many times its size in memory.

A body is first taken in whole, on disk, so a slow upload holds no turn here or further in.
"""

import asyncio
from collections.abc import Awaitable, Callable
from tempfile import SpooledTemporaryFile
from typing import IO, Any

from inbox.server.refusals import Message, Receive, Send, refuse
from reviewqueue.core.admission import LARGE_BYTES, SCOPE_KEY, Ticket
from reviewqueue.lib.jsontext import MAX_BYTES

SMALL_BYTES = 64 * 1024  # These never wait.
# Separate queues, so that a long form or a page never waits behind a flood of large pushes.
AT_ONCE = {"medium bodies": 4, "large bodies": 1, "large reads": 1}
LONGEST_WAIT_SECONDS = 10.0  # Less than our client, and most others, wait for a reply.
RETRY_SECONDS = 3  # Not 5: the server closes an idle connection at just that moment.
SILENCE_SECONDS = 60.0

REFUSALS = {
    408: "The request's body stopped arriving. Nothing was stored.",
    413: "The request body is larger than 8 MB. Nothing was stored.",
    503: "The server is busy with other large requests. Nothing was done. Try again in a moment.",
}


class Refusal(Exception):
    def __init__(self, status: int) -> None:
        self.status = status


class Left(Exception):
    """The caller has hung up."""


class Admission:
    def __init__(self, app: Callable[..., Awaitable[None]]) -> None:
        self.app = app
        self._queues: dict[asyncio.AbstractEventLoop, dict[str, asyncio.Semaphore]] = {}

    async def __call__(self, scope: dict[str, Any], receive: Receive, send: Send) -> None:
        try:
            with SpooledTemporaryFile(SMALL_BYTES) as body:
                size = await _take_in(scope, receive, body)
                if size > SMALL_BYTES:
                    queue = "large bodies" if size > LARGE_BYTES else "medium bodies"
                    await self._in_turn(queue, scope, body, receive, send)
                elif not await self._unless_large(scope, body, receive, send):
                    await self._in_turn("large reads", scope, body, receive, send)
        except Refusal as refusal:
            await _refuse(scope, send, refusal.status)
        except Left:
            return

    async def _unless_large(
        self, scope: dict[str, Any], body: IO[bytes], receive: Receive, send: Send
    ) -> bool:
        """False, with nothing sent, if its view has asked for a turn."""
        ticket = Ticket()

        async def sending(message: Message) -> None:
            if not ticket.is_wanted:
                await send(message)

        await self.app(scope | {SCOPE_KEY: ticket}, _replaying(body, receive), sending)
        return not ticket.is_wanted

    async def _in_turn(
        self, name: str, scope: dict[str, Any], body: IO[bytes], receive: Receive, send: Send
    ) -> None:
        loop = asyncio.get_running_loop()
        if loop not in self._queues:
            self._queues = {loop: {key: asyncio.Semaphore(most) for key, most in AT_ONCE.items()}}
        await _wait_for_turn(queue := self._queues[loop][name], receive)
        turn = [queue]

        def make_way() -> None:
            if turn:
                turn.pop().release()

        async def sending(message: Message) -> None:
            make_way()  # The work is done, and a slow reader must hold up nobody.
            await send(message)

        try:
            await self.app(scope, _replaying(body, receive), sending)
        finally:
            make_way()


async def _take_in(scope: dict[str, Any], receive: Receive, body: IO[bytes]) -> int:
    declared = dict(scope.get("headers", ())).get(b"content-length", b"")
    if declared.isdigit() and int(declared) > MAX_BYTES:
        raise Refusal(413)
    while True:
        try:
            async with asyncio.timeout(SILENCE_SECONDS):
                message = await receive()
        except TimeoutError:
            raise Refusal(408) from None
        if message["type"] == "http.disconnect":
            raise Left
        try:
            body.write(message.get("body", b""))
        except OSError:  # Other uploads have filled the disk, or taken every file handle.
            raise Refusal(503) from None
        if body.tell() > MAX_BYTES:
            raise Refusal(413)
        if not message.get("more_body"):
            return body.tell()


async def _wait_for_turn(queue: asyncio.Semaphore, receive: Receive) -> None:
    if not queue.locked():
        await queue.acquire()
        return
    turn, left = asyncio.ensure_future(queue.acquire()), asyncio.ensure_future(receive())
    either: list[asyncio.Future[Any]] = [turn, left]
    try:
        await asyncio.wait(
            either, timeout=LONGEST_WAIT_SECONDS, return_when=asyncio.FIRST_COMPLETED
        )
        if not turn.done():
            raise Left if left.done() else Refusal(503)
    except asyncio.CancelledError:
        if turn.done() and not turn.cancelled():  # The turn came just as this was cancelled.
            queue.release()
        raise
    finally:
        turn.cancel()
        left.cancel()


def _replaying(body: IO[bytes], receive: Receive) -> Receive:
    unread = [body]

    async def replay() -> Message:
        if not unread:
            return await receive()
        unread.pop().seek(0)
        return {"type": "http.request", "body": body.read()}

    return replay


async def _refuse(scope: dict[str, Any], send: Send, status: int) -> None:
    await refuse(
        send,
        status,
        REFUSALS[status],
        as_json=scope["path"].startswith("/api/"),
        retry_after=RETRY_SECONDS if status == 503 else 0,
        close=status == 408,
    )
