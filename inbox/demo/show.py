"""Fills the demo with accounts, inboxes and paused threads, and keeps new questions coming."""

import itertools
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import httpx
from django.db import connection

from inbox.accounts import tokens, users
from inbox.accounts.models import Link
from inbox.cli import serving
from inbox.demo import banking_inbox, credit_inbox, examples, history, payments_inbox
from inbox.demo.server import langgraph_server
from reviewqueue.actions.settings import ActionSetting
from reviewqueue.core.access import OPERATOR, Role
from reviewqueue.inboxes import action_views, actions, members
from reviewqueue.lib.errors import Conflict
from reviewqueue.models import Inbox, Item

TRICKLE_SECONDS = 25
MOST_OPEN = 60
TOUR = f"""Things to try:

  1. Press j to open the first question, then a to accept it or e to edit it. ? lists the keys.
  2. Accept the €48,200 payment. It then waits for the director, whose link is below.
  3. Open History to see what the agents received, and Insights for charts of the made-up
     weeks in “{history.NAME}”.
  4. Edit the amount in “{credit_inbox.NAME}”, whose agent is Pydantic AI. The item then shows
     what its tool did.
"""


def run(folder: Path, port: int | None) -> None:
    listener = _listen(port)
    print("Starting a LangGraph server with the example graphs…", flush=True)
    with ExitStack() as running:
        # The history is made in the time that is spent waiting for the server.
        with ThreadPoolExecutor(1) as aside:
            past = aside.submit(_make_history)
            server = langgraph_server(examples.GRAPHS, folder / "langgraph")
            deployment = running.enter_context(server)
            threads = examples.pause_examples(deployment)
        links = accounts_and_inboxes(deployment, past.result())
        url = serving.address_of(listener)
        running.enter_context(credit_inbox.agent(OPERATOR, url))
        print(f"{len(threads)} example threads are paused at {deployment}\n")
        print(f"Open this link to sign in as the admin:\n\n  {url}{links.pop('admin')}\n")
        print(TOUR)
        print("To be someone else as well, open their link in a private window:\n")
        for name, path in links.items():
            print(f"  {name:<9} {url}{path}")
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


def _make_history() -> Inbox:
    try:
        return history.make()
    finally:
        connection.close()


def accounts_and_inboxes(deployment: str, past: Inbox) -> dict[str, str]:
    """Gives each account's link."""
    roles = {role.value: role for role in Role}
    roles |= dict.fromkeys(payments_inbox.APPROVERS, Role.REVIEWER)
    accounts = [users.add(OPERATOR, name, role) for name, role in roles.items()]
    inboxes = {
        slug: actions.add(OPERATOR, slug, actions.Settings(name, url=deployment, graph=graph))
        for slug, name, graph in examples.INBOXES
    }
    for inbox in (*inboxes.values(), credit_inbox.add(OPERATOR), past):
        members.add(OPERATOR, inbox, Role.REVIEWER.value)
    for (slug, action), headline in examples.HEADLINES.items():
        setting = ActionSetting(action, view="", arguments={}, headline=headline)
        action_views.save(OPERATOR, inboxes[slug], setting)
    banking_inbox.set_up(OPERATOR, inboxes["banking"])
    payments_inbox.set_up(OPERATOR, inboxes["payments"])
    return {user.username: tokens.create_link(Link.Purpose.DEMO, user) for user in accounts}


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
