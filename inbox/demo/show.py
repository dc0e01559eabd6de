"""Fills the demo with accounts, inboxes and paused threads, and keeps new questions coming."""

import itertools
import socket
import threading
from pathlib import Path

import httpx
from django.db import connection

from inbox.accounts import tokens, users
from inbox.accounts.models import Link
from inbox.cli import serving
from inbox.demo import examples
from inbox.demo.server import langgraph_server
from reviewqueue.access import OPERATOR, Role
from reviewqueue.errors import Conflict
from reviewqueue.inboxes import members, registry
from reviewqueue.models import Item

TRICKLE_SECONDS = 25
MOST_OPEN = 60


def run(folder: Path, port: int | None) -> None:
    listener = _listen(port)
    print("Starting a LangGraph server with the example graphs…", flush=True)
    with langgraph_server(examples.GRAPHS, folder / "langgraph") as deployment:
        threads = examples.pause_examples(deployment)
        links = _accounts_and_inboxes(deployment)
        url = serving.address_of(listener)
        print(f"{len(threads)} example threads are paused at {deployment}\n")
        print(f"Open this link to sign in as the admin:\n\n  {url}{links.pop(Role.ADMIN)}\n")
        for role, path in links.items():
            print(f"Or as the {role.value}: {url}{path}")
        print("\nCtrl-C stops everything. The demo keeps nothing.", flush=True)
        stopping = threading.Event()
        threading.Thread(target=_trickle, args=[deployment, stopping], daemon=True).start()
        try:
            serving.run(listener, with_worker=True)
        finally:
            stopping.set()


def _listen(port: int | None) -> socket.socket:
    try:
        return serving.listen("127.0.0.1", 8000 if port is None else port)
    except Conflict:
        if port is not None:
            raise
        return serving.listen("127.0.0.1", 0)


def _accounts_and_inboxes(deployment: str) -> dict[Role, str]:
    accounts = {role: users.add(OPERATOR, role.value, role) for role in Role}
    for slug, name, graph in examples.INBOXES:
        given = registry.Settings(name=name, url=deployment, graph=graph)
        members.add(OPERATOR, registry.add(OPERATOR, slug, given), Role.REVIEWER.value)
    return {role: tokens.create_link(Link.Purpose.DEMO, user) for role, user in accounts.items()}


def _trickle(deployment: str, stopping: threading.Event) -> None:
    numbers = itertools.count()
    while not stopping.wait(TRICKLE_SECONDS):
        waiting = Item.objects.filter(status=Item.Status.OPEN).count()
        connection.close()
        try:
            if waiting < MOST_OPEN:
                examples.pause_another(deployment, next(numbers))
        except httpx.HTTPError:
            return  # The server has gone, and the queue says so.
