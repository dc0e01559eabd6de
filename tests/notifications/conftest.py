"""Real receivers on this machine's loopback, and a clock that tests move."""

import asyncio
import email
import email.policy
import json
import threading
from contextlib import contextmanager
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest
from aiosmtpd.smtp import SMTP
from django.utils import timezone

from reviewqueue.core.access import OPERATOR
from reviewqueue.notifications import channels
from reviewqueue.worker import jobs
from tests.rig.desk import run_jobs
from tests.rig.tls import server_context

SITE = "https://inbox.example.com"


@pytest.fixture(autouse=True)
def _addresses(settings, monkeypatch):
    settings.PUBLIC_URL = SITE
    monkeypatch.setenv("no_proxy", "127.0.0.1")


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        receiver = self.server
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        got = SimpleNamespace(path=self.path, headers=dict(self.headers), body=body)
        got.json = json.loads(body or "null")
        receiver.got.append(got)
        receiver.answering.wait()
        self.send_response(receiver.status)
        for name, value in receiver.headers.items():
            self.send_header(name, value)
        self.send_header("Content-Length", str(len(receiver.reply)))
        self.end_headers()
        self.wfile.write(receiver.reply)

    do_GET = do_POST

    def log_message(self, *_):
        pass


@contextmanager
def _receiving(tls=None):
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        server.got, server.status, server.headers, server.reply = [], 200, {}, b"ok"
        server.answering = threading.Event()
        server.answering.set()
        server.host = f"127.0.0.1:{server.server_port}"
        server.url = f"http://{server.host}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.answering.set()
        server.shutdown()


@pytest.fixture
def receiver():
    with _receiving() as server:
        yield server


@pytest.fixture
def other_receiver():
    with _receiving() as server:
        yield server


@pytest.fixture
def tls_receiver(tmp_path):
    with _receiving(server_context(tmp_path / "tls.pem")) as server:
        yield server


class Mailbox:
    def __init__(self):
        self.mails, self.recipients, self.reply = [], [], "250 OK"

    async def handle_DATA(self, server, session, envelope):
        self.mails.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        self.recipients += envelope.rcpt_tos
        return self.reply


@contextmanager
def mail_server(tls=None, **options):
    box, loop = Mailbox(), asyncio.new_event_loop()
    thread = threading.Thread(target=loop.run_forever)
    thread.start()
    starting = loop.create_server(
        lambda: SMTP(box, hostname="mail", loop=loop, **options), "127.0.0.1", 0, ssl=tls
    )
    server = asyncio.run_coroutine_threadsafe(starting, loop).result()
    box.port = server.sockets[0].getsockname()[1]
    try:
        yield box
    finally:
        loop.call_soon_threadsafe(server.close)
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()


@pytest.fixture
def mailbox():
    with mail_server() as box:
        box.url = f"mailto://127.0.0.1:{box.port}?from=inbox@example.com&to=finance@example.com"
        yield box


@pytest.fixture
def add_channel(inbox):
    def add(url, name="Finance", **settings):
        kind = "webhook" if url.startswith("http") else "apprise"
        given = channels.Settings(name, url, **settings)
        channel, secret = channels.add(OPERATOR, inbox, kind, given)
        channel.secret = secret
        return channel

    return add


@pytest.fixture
def clock(monkeypatch):
    """Stands still until it is moved."""
    clock = SimpleNamespace(now=timezone.now())
    monkeypatch.setattr(timezone, "now", lambda: clock.now)

    def move(seconds):
        clock.now += timedelta(seconds=seconds)

    def send_after(seconds):
        move(seconds)
        run_jobs(jobs.claim_notifications())

    clock.move, clock.send_after = move, send_after
    return clock
