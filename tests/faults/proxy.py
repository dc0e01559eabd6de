"""An HTTP proxy in front of a real LangGraph server, and the faults that it can stage.

A fault is a function that is given one exchange and deals with it in place of `relay`.
"""

import http.client
import socket
import threading
import time
from contextlib import closing, suppress
from urllib.parse import urlsplit

STEPS = {
    ("GET", "runs"): "runs",
    ("GET", "state"): "state",
    ("POST", "runs"): "send",
    ("POST", "state"): "send",
    ("POST", "history"): "history",
    # In front of the inbox itself:
    ("POST", "items"): "push",
    ("GET", "answer"): "wait",
    ("POST", "spend"): "spend",
    ("POST", "effects"): "report",
}


class Exchange:
    def __init__(self, proxy, client, upstream, method, path, body, token=None):
        self.proxy, self.client, self.upstream = proxy, client, upstream
        self.method, self.path, self.body = method, path, body
        self.headers = {"Content-Type": "application/json"}
        self.headers |= {"Authorization": token} if token else {}
        self.step = STEPS.get((method, urlsplit(path).path.rpartition("/")[2]), "other")

    def forward(self):
        if self.upstream.sock and time.monotonic() - self.upstream.used_at > 1:
            self.upstream.close()  # The server drops idle ones, which would be an unplanned fault.
        self.upstream.used_at = time.monotonic()
        self.upstream.request(self.method, self.path, self.body or None, self.headers)
        reply = self.upstream.getresponse()
        return reply.status, reply.read()

    def reply(self, status, body, headers=(), cut_at=None):
        fields = {"Content-Type": "application/json", "Content-Length": len(body), **dict(headers)}
        lines = [f"HTTP/1.1 {status} Status", *(f"{k}: {v}" for k, v in fields.items()), "", ""]
        self.client.sendall("\r\n".join(lines).encode() + body[:cut_at])

    def hang_up(self):
        with suppress(OSError):
            self.client.shutdown(socket.SHUT_RDWR)


def relay(exchange):
    exchange.reply(*exchange.forward())


def drop_request(exchange):
    exchange.hang_up()


def drop_reply(exchange):
    exchange.forward()
    exchange.hang_up()


def truncate(exchange):
    status, body = exchange.forward()
    exchange.reply(status, body, cut_at=len(body) // 2)
    exchange.hang_up()


def hang(exchange):
    exchange.client.recv(1)  # Until one side closes the connection.


def delay(seconds):
    def fault(exchange):
        time.sleep(seconds)
        relay(exchange)

    return fault


def answer(status, body=b'{"detail": "Staged."}', *, forwarded=False, **headers):
    """A gateway's own answer, in place of the server's or of asking it at all."""
    named = {name.replace("_", "-").title(): value for name, value in headers.items()}

    def fault(exchange):
        if forwarded:
            exchange.forward()
        exchange.reply(status, body, named)

    return fault


def html(status, **options):
    return answer(status, b"<html><h1>Sign in</h1></html>", content_type="text/html", **options)


def first(action, then=relay):
    """Something else happens while the request is on its way."""

    def fault(exchange):
        action()
        then(exchange)

    return fault


class Late:
    """The sender's connection drops, but its request lives on until `arrive` is called."""

    def __call__(self, exchange):
        self.exchange = exchange
        exchange.hang_up()

    def arrive(self):
        with closing(self.exchange.proxy.connect()) as self.exchange.upstream:
            return self.exchange.forward()[0]


class Gate:
    """Holds every request that it is given until it is opened."""

    def __init__(self):
        self.held, self._opened = [], threading.Event()

    def __call__(self, exchange):
        self.held.append(exchange)
        self._opened.wait()
        relay(exchange)

    def open(self):
        self._opened.set()


# By what the sender can conclude, and by what really happened.
REFUSALS = {
    "401": answer(401),
    "403": answer(403),
    "409": answer(409),
    "429": answer(429, retry_after=1),
    "HTML 404": html(404),
}
LOST_REPLIES = {
    "reply dropped": drop_reply,
    "reply truncated": truncate,
    "500 after forwarding": answer(500, forwarded=True),
    "HTML 504 after forwarding": html(504, forwarded=True),
    "HTML 200 after forwarding": html(200, forwarded=True),
    "303 after forwarding": answer(303, forwarded=True, location="/moved"),
}
LOST_REQUESTS = {
    "request dropped": drop_request,
    "503": answer(503),
    "307": answer(307, b'{"run_id": "moved"}', location="/moved"),
    "HTML 200": html(200),
}
FAULTS = REFUSALS | LOST_REPLIES | LOST_REQUESTS


class Proxy:
    """`choose` picks each exchange's fault. By default that is whatever `stage` has queued."""

    def __init__(self, upstream_url):
        self.upstream = urlsplit(upstream_url).netloc
        self.choose = self._next_staged
        self.staged, self.sends, self.paths = [], 0, set()
        self._clients, self._lock, self._port = set(), threading.Lock(), 0
        self._bind()
        self._port = self._listener.getsockname()[1]
        self.url = f"http://127.0.0.1:{self._port}"

    def __enter__(self):
        self.come_back()
        return self

    def __exit__(self, *exception):
        self._disconnect()

    def stage(self, step, fault):
        self.staged.append((step, fault))

    def go_down(self):
        self._disconnect()
        self._bind()  # Bound but not listening: connections are refused, and the port stays ours.

    def come_back(self):
        self._listener.listen(128)
        threading.Thread(target=self._accept, args=[self._listener], daemon=True).start()

    def connect(self):
        return http.client.HTTPConnection(self.upstream, timeout=90)

    def _bind(self):
        self._listener = socket.socket()
        self._listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self._listener.bind(("127.0.0.1", self._port))

    def _disconnect(self):
        for each in [self._listener, *self._clients.copy()]:
            with suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _next_staged(self, exchange):
        if self.staged and self.staged[0][0] == exchange.step:
            return self.staged.pop(0)[1]
        return relay

    def _accept(self, listener):
        with suppress(OSError):
            while True:
                client, _ = listener.accept()
                client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                self._clients.add(client)
                threading.Thread(target=self._serve, args=[client], daemon=True).start()

    def _serve(self, client):
        with (
            suppress(OSError, http.client.HTTPException),
            client,
            client.makefile("rb") as incoming,
            closing(self.connect()) as upstream,
        ):
            while line := incoming.readline():
                method, path, _ = line.decode().split()
                headers = http.client.parse_headers(incoming)
                length, token = int(headers.get("Content-Length", 0)), headers["Authorization"]
                if len(body := incoming.read(length)) < length:
                    break  # The sender died in mid-request.
                exchange = Exchange(self, client, upstream, method, path, body, token)
                with self._lock:
                    self.sends += exchange.step == "send"
                    self.paths.add(path)
                    fault = self.choose(exchange)
                fault(exchange)
        self._clients.discard(client)
