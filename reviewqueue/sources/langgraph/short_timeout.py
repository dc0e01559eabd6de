"""The usual transport, for someone who is waiting: a short limit, and a look at a stream."""

from typing import Any

import httpcore
import httpx

from reviewqueue.sources import transport

# A request's extension: read for so many seconds after the headers, and keep what has come.
LISTEN = "listen"
MAX_LISTEN_BYTES = 2 * 1024 * 1024


class ShortTimeoutTransport(transport.Transport):
    def exchange(self, request: httpx.Request, trace: Any) -> httpx.Response:
        listen = request.extensions.get(LISTEN)
        transport.allow(self._seconds)
        timeouts = dict.fromkeys(("pool", "connect"), min(self._seconds, transport.CONNECT_SECONDS))
        body, ended = bytearray(), False
        with self.open_reply(request, trace, timeouts) as reply:
            if listen:
                transport.allow(listen)
            try:
                for chunk in reply.iter_stream():
                    self.take(body, chunk)
                    if listen and len(body) > MAX_LISTEN_BYTES:
                        break
                else:
                    ended = True
            except httpcore.ReadTimeout:
                if not listen:
                    raise
        return self.whole(reply, body, ended=ended)
