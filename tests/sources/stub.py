"""A loopback server whose every byte a test chooses."""

import json
import socket
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Request:
    method: str
    path: str
    headers: Message
    body: bytes

    def json(self):
        return json.loads(self.body)


def reply(body=(), status=200, content_type="application/json", **headers):
    content = body if isinstance(body, bytes) else json.dumps(body).encode()
    headers = {"content_type": content_type, "content_length": len(content)} | headers
    lines = [f"{name.replace('_', '-')}: {value}\r\n" for name, value in headers.items()]
    return f"HTTP/1.1 {status} -\r\nconnection: close\r\n{''.join(lines)}\r\n".encode() + content


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(self.command, self.path, self.headers, body)
        self.server.requests.append(request)
        answer = self.server.answer
        answer = answer(request) if callable(answer) else answer
        with suppress(OSError):  # The client may have hung up.
            for chunk in [answer] if isinstance(answer, bytes) else answer:
                self.wfile.write(chunk)

    do_POST = do_GET


@contextmanager
def serving(answer, tls=None):
    """`answer` is bytes, chunks of them, or a function from a Request to either."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        server.answer, server.requests = answer, []
        server.url = f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.005], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


@contextmanager
def not_listening():
    """The URL of a port that is ours and takes no connections."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"
