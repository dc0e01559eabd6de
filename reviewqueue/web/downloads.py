"""A file that is sent while it is being made."""

from collections.abc import AsyncIterator, Iterator

from asgiref.sync import sync_to_async
from django.core.handlers.asgi import ASGIRequest
from django.http import HttpRequest, StreamingHttpResponse
from django.utils.http import content_disposition_header

from reviewqueue.db import release_connection


def download(
    request: HttpRequest, chunks: Iterator[str], name: str, content_type: str
) -> StreamingHttpResponse:
    # Django reads a whole iterator into memory if it is not of the server's own kind.
    return StreamingHttpResponse(
        _one_at_a_time(chunks) if isinstance(request, ASGIRequest) else chunks,
        content_type=content_type,
        headers={
            "Content-Disposition": str(content_disposition_header(True, name)),
            "X-Accel-Buffering": "no",
        },
    )


async def _one_at_a_time(chunks: Iterator[str]) -> AsyncIterator[str]:
    @sync_to_async
    def make() -> str | None:
        try:
            return next(chunks, None)
        finally:
            release_connection()  # The reader may be slow.

    while (chunk := await make()) is not None:
        yield chunk
