"""The people and the inbox that most tests share, and items that need no server."""

import uuid
from types import SimpleNamespace

import pytest
from django.test import Client

from inbox.accounts import tokens, users
from reviewqueue.core.access import OPERATOR, WORKER, Actor, Role
from reviewqueue.core.locks import insert_thread, lock_thread
from reviewqueue.core.transactions import write_transaction
from reviewqueue.delivery import outcomes
from reviewqueue.inboxes import actions, members
from reviewqueue.items import backlog
from reviewqueue.items.status import set_status
from reviewqueue.lib import jsontext
from reviewqueue.models import Change, Delivery, Item, Thread
from reviewqueue.questions.model import Kind, RawQuestion
from reviewqueue.sources.base import PendingInterrupt, Snapshot
from reviewqueue.sync import mirror

PASSWORD = "correct-horse-battery"
ROLES = {
    "admin": Role.ADMIN,
    "auditor": Role.AUDITOR,
    "reviewer-1": Role.REVIEWER,
    "reviewer-2": Role.REVIEWER,
    "outsider": Role.REVIEWER,  # A member of no inbox.
}


def human_interrupt(action="pay", args=None, description="", allow="accept edit respond ignore"):
    flags = {f"allow_{word}": word in allow for word in ("accept", "edit", "respond", "ignore")}
    request = {"action": action, "args": {"amount": 5} if args is None else args}
    return [{"action_request": request, "config": flags, "description": description}]


class Person:
    def __init__(self, name, role):
        self.name = name
        self.user = users.add(OPERATOR, name, role, PASSWORD)
        self.actor = Actor.of(self.user, "api")

    @classmethod
    def existing(cls, name):
        person = cls.__new__(cls)
        person.name, person.user = name, users.find(name)
        person.actor = Actor.of(person.user, "api")
        return person

    def client(self, **options):
        client = Client(**options)
        client.force_login(self.user, "inbox.accounts.sessions.Backend")
        return client

    def api(self):
        token = tokens.create_token(OPERATOR, self.user)
        client = Client(headers={"Authorization": f"Bearer {token}"})

        def call(method, path, body=None):
            data = "" if body is None else jsontext.dump(body)
            return client.generic(method, f"/api/v1{path}", data, "application/json")

        return call


@pytest.fixture
def cast(db):
    """admin, auditor, reviewer (named reviewer-1), colleague (reviewer-2) and outsider."""
    people = [Person(name, role) for name, role in ROLES.items()]
    keys = ("admin", "auditor", "reviewer", "colleague", "outsider")
    return SimpleNamespace(**dict(zip(keys, people, strict=True)))


def add_inbox(slug, url, graph="", **settings):
    inbox = actions.add(OPERATOR, slug, actions.Settings(url=url, graph=graph, **settings))
    for name in ("reviewer-1", "reviewer-2"):
        members.add(OPERATOR, inbox, name)
    return inbox


@write_transaction()
def settle(delivery, state, cause=""):
    """As a worker would, with no deployment."""
    lock_thread(delivery.thread_id)
    outcomes.settle(delivery, Delivery.State(state), cause)


def as_after_an_upgrade(*items):
    for item in items:
        backlog.add(WORKER, item.inbox_id, Change.Kind.UPGRADE, Item.objects.filter(pk=item.pk))


@write_transaction()
def change_status(item, status, note=""):
    lock_thread(item.thread_id)
    set_status(item, status, note)


@pytest.fixture
def inbox(cast):
    """One that is never connected to."""
    return add_inbox("payments", "https://agents.invalid", name="Payments")


@pytest.fixture
def make_item(inbox):
    """An open item, stored as sync stores one."""

    def make(
        payload=..., response_schema=None, *, inbox=inbox, kind=Kind.INTERRUPT, graph="pay", **more
    ):
        asked = RawQuestion(
            human_interrupt() if payload is ... else payload, response_schema, "ask", kind
        )
        key = uuid.uuid4()
        pending = PendingInterrupt(key.hex, asked, key.hex, "ask")
        with write_transaction():
            thread = insert_thread(
                Thread(inbox=inbox, deployment=inbox.deployment, key=str(key), graph=graph)
            )
            snapshot = Snapshot(
                thread.key, (), busy=False, checkpoint_id="1", pending=(pending,), **more
            )
            mirror.apply(thread, snapshot)
        return thread.items.get()

    return make
