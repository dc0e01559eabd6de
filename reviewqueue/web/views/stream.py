"""Server-sent events. They say only that something changed; the page then asks what.

On "change" every page refreshes. On "ping 7 9" only a page that has item 7 or 9 open does. A bare
"ping" shows that the stream is alive.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress

from django.core.handlers.asgi import ASGIRequest
from django.http import HttpRequest, HttpResponse, HttpResponseBase, StreamingHttpResponse

from reviewqueue.core.access import Actor, visible_ids
from reviewqueue.queue import changes
from reviewqueue.web.guard import Who, allow

PING_SECONDS = 5
REST_PER_PAGE = 0.05
LONGEST_REST = 10  # Below SILENCE_MS in live.js, after which a page starts to poll.
# The browser then connects again, which checks afresh who this is and what they may see.
LIFE_SECONDS = 60


@allow(Who.SIGNED_IN)
def stream(request: HttpRequest, actor: Actor) -> HttpResponseBase:
    if not isinstance(request, ASGIRequest):
        return HttpResponse(status=204)  # It would tie up a WSGI thread. The page polls instead.
    visible = set(visible_ids(actor))
    return StreamingHttpResponse(
        _events(None if actor.reads_everything else visible),
        content_type="text/event-stream",
        headers={"X-Accel-Buffering": "no"},
    )


async def _events(visible: set[int] | None) -> AsyncIterator[str]:
    loop, woken = asyncio.get_running_loop(), asyncio.Event()
    changed: set[int | None] = set()  # Items' ids, and None for the list.

    def note(news: set[changes.Change]) -> None:
        changed.update(item for inbox, item in news if visible is None or inbox in visible)
        if changed or changes.closing.is_set():
            woken.set()

    def listener(news: set[changes.Change]) -> None:
        with suppress(RuntimeError):  # The loop has closed.
            loop.call_soon_threadsafe(note, news)

    ends_at, ping_at = loop.time() + LIFE_SECONDS, loop.time() + PING_SECONDS
    with changes.listening(listener):
        # Something may have changed while the browser was not connected.
        yield "retry: 300\ndata: change\n\n"
        while loop.time() < ends_at and not changes.closing.is_set():
            with suppress(TimeoutError):
                await asyncio.wait_for(woken.wait(), max(0.01, ping_at - loop.time()))
            ping_at = loop.time() + PING_SECONDS
            woken.clear()
            said = "change" if None in changed else " ".join(["ping", *map(str, changed)])
            changed.clear()
            yield f"data: {said}\n\n"
            if said != "ping":
                await _rest(REST_PER_PAGE * changes.audience())


async def _rest(seconds: float) -> None:
    """Each change makes every page ask for its list, so the more pages, the less often."""
    for _ in range(int(min(seconds, LONGEST_REST))):
        if not changes.closing.is_set():
            await asyncio.sleep(1)
