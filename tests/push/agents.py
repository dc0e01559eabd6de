"""A push inbox with its agent, and a receiver of callbacks."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

from django.test import Client

from inbox.accounts.agents import enrolling
from reviewqueue.core.access import OPERATOR
from reviewqueue.inboxes import members
from reviewqueue.lib import jsontext
from reviewqueue.models import Inbox, Item
from reviewqueue.worker import jobs
from tests.rig.desk import Desk

QUESTION = "Release the shipment? (yes/no)"
YES, NO = {"choice": "yes"}, {"choice": "no"}


class Agent:
    def __init__(self, inbox, name="agent"):
        self.token = enrolling.token_for(OPERATOR, inbox, name)
        self.items = f"/inboxes/{inbox.slug}/items"

    def call(self, method, path, body=None):
        client = Client(headers={"Authorization": f"Bearer {self.token}"})
        data = "" if body is None else jsontext.dump(body)
        return client.generic(method, f"/api/v1{path}", data, "application/json")

    def post(self, key="release", payload=QUESTION, **more):
        return self.call("POST", self.items, {"key": key, "payload": payload, **more})

    def ask(self, *arguments, **more):
        response = self.post(*arguments, **more)
        assert response.status_code == 201, response.text
        return Item.objects.get(pk=response.json()["id"])

    def answer(self, item):
        return self.call("GET", f"{self.items}/{item.pk}/answer").json()

    def withdraw(self, item):
        return self.call("DELETE", f"{self.items}/{item.pk}").status_code


def open_push_desk(cast, slug="cargo", **settings):
    """Its `agent` asks, and `secret` is what the admin was shown."""
    response = cast.admin.api()("POST", "/inboxes", {"slug": slug, "kind": "push", **settings})
    assert response.status_code == 201, response.text
    inbox = Inbox.objects.get(slug=slug)
    for person in (cast.reviewer, cast.colleague):
        members.add(OPERATOR, inbox, person.name)
    desk = Desk(Agent(inbox), inbox, cast, jobs.Connections())
    desk.secret = response.json().get("signing_secret")
    return desk


def status_of(item):
    item.refresh_from_db()
    return item.status


@contextmanager
def receiving():
    """It gives `replies` in turn, then 200. A reply is a status, or a function that gives one."""
    receiver = SimpleNamespace(replies=[], received=[])

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            headers = {name.lower(): value for name, value in self.headers.items()}
            receiver.received.append(SimpleNamespace(path=self.path, headers=headers, body=body))
            reply = receiver.replies.pop(0) if receiver.replies else 200
            if status := reply() if callable(reply) else reply:  # None drops the connection.
                self.send_response(status)
                self.send_header("Location", "/elsewhere")
                self.send_header("Content-Length", "0")
                self.end_headers()

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        receiver.url = f"http://127.0.0.1:{server.server_port}"
        try:
            yield receiver
        finally:
            server.shutdown()
