"""serve and worker."""

import ctypes
import gc
import os
import platform
import signal
import socket
import sys
import threading
from argparse import Namespace
from collections.abc import Callable
from types import FrameType

import uvicorn
from axes.models import AccessAttempt
from django.conf import settings
from django.db import connection
from django.urls import get_resolver

from inbox.accounts import tokens, users
from inbox.accounts.models import Link
from inbox.server import open_files
from inbox.sqlite3.base import keep_connections
from reviewqueue.lib.errors import Conflict, Refused
from reviewqueue.queue import changes
from reviewqueue.worker.clock import StoredTime
from reviewqueue.worker.loop import DRAIN_SECONDS, Worker

EXIT_SECONDS = DRAIN_SECONDS + 1
M_ARENA_MAX, M_MMAP_THRESHOLD = -8, -3  # From glibc's malloc.h.
LOCK_OUTS = StoredTime(AccessAttempt.objects.all(), "attempt_time")  # They count from this.


def serve(options: Namespace) -> None:
    listener = listen(options.host, options.port)
    url = address_of(listener)
    print(f"Review Inbox is at {url}/", flush=True)
    print(f"Its data folder is {settings.DATA_DIR}", flush=True)
    if not users.has_admin():
        link = url + tokens.create_link(Link.Purpose.FIRST_ADMIN)
        print(f"Create the first admin with this one-time link:\n\n  {link}\n", flush=True)
    run(listener, with_worker=not options.no_worker)


def worker(options: Namespace) -> None:
    _settle_in()
    running, asked_to_stop = Worker([LOCK_OUTS]), False

    def stop() -> None:
        nonlocal asked_to_stop
        asked_to_stop = True
        _stop(running)

    _on_stop_signal(stop)
    print("The worker is running.", flush=True)
    # In a thread, so that the signal's handler cannot interrupt it while it holds a lock.
    thread = threading.Thread(target=running.run, name="worker", daemon=True)
    thread.start()
    while thread.is_alive():
        thread.join(0.2)  # A signal that lands on another thread is handled only between waits.
    if not asked_to_stop:  # As a failure, so that a service manager starts it again.
        raise Refused("The worker stopped by itself. The log above says where. Start it again.")


def listen(host: str, port: int) -> socket.socket:
    """Before anything is printed, so that no link is shown for a server that cannot start."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        raise Conflict(
            f"Cannot listen on {host}:{port} ({error.strerror}). Choose another with --port."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "[::1]"}.get(host, f"[{host}]" if ":" in host else host)
    return str(settings.PUBLIC_URL or f"http://{host}:{port}")


def run(listener: socket.socket, *, with_worker: bool) -> None:
    """Until SIGINT or SIGTERM. Web and worker then drain side by side."""
    connection.close()
    get_resolver().check()  # Loads the views now, and not during the first request.
    _settle_in()
    running = Worker([LOCK_OUTS])

    class Server(uvicorn.Server):
        def handle_exit(self, sig: int, frame: FrameType | None) -> None:
            _stop(running)
            changes.closing.set()  # Ends the open event streams.
            super().handle_exit(sig, frame)

    server = Server(
        uvicorn.Config(
            "inbox.asgi:application",
            lifespan="off",
            ws="none",
            log_config=None,
            access_log=False,  # Paths hold secret links and what people searched for.
            server_header=False,
            forwarded_allow_ips=settings.TRUSTED_PROXIES,
            timeout_graceful_shutdown=int(DRAIN_SECONDS),
        )
    )
    # uvicorn raises the signal again once it has stopped, which would cut the worker short.
    _on_stop_signal(lambda: server.handle_exit(signal.SIGTERM, None))
    thread = threading.Thread(target=running.run, name="worker", daemon=True)
    if with_worker:
        thread.start()
    try:
        server.run([listener])
    finally:
        running.stop()
        if with_worker:
            thread.join(EXIT_SECONDS)


def _settle_in() -> None:
    """Before any thread starts."""
    keep_connections()
    open_files.raise_limit()
    if platform.libc_ver()[0] == "glibc":
        # Each thread would get a heap of its own, and what one has freed no other could use.
        ctypes.CDLL(None).mallopt(M_ARENA_MAX, 1)
        # Otherwise glibc raises this threshold, and never returns the memory of large texts.
        ctypes.CDLL(None).mallopt(M_MMAP_THRESHOLD, 1024 * 1024)
    # A page gives up the interpreter at every query, and would wait 5 ms each time to get it back.
    sys.setswitchinterval(0.001)
    # These objects are never freed, and scanning them in each full collection would stall pages.
    gc.collect()
    gc.freeze()


def _stop(running: Worker) -> None:
    """A hanging deployment or a locked database can hold a thread that Python would wait for.

    Leaving it behind is safe, because every step survives a crash.
    """
    running.stop()
    deadline = threading.Timer(EXIT_SECONDS, os._exit, [0])
    deadline.daemon = True
    deadline.start()


def _on_stop_signal(stop: Callable[[], None]) -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop())
