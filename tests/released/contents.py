"""A little of everything that can be stored, made through the product's own functions."""

import uuid

from django.db import connection
from django.test import Client

from inbox.accounts import tokens
from inbox.accounts.agents import enrolling
from inbox.demo.banking_inbox import WORKFLOW
from reviewqueue.core.access import OPERATOR
from reviewqueue.core.locks import insert_thread, lock_thread
from reviewqueue.core.transactions import write_transaction
from reviewqueue.decisions.decide import decide, end_thread
from reviewqueue.delivery import outcomes
from reviewqueue.inboxes import rules, workflow
from reviewqueue.items import triage
from reviewqueue.models import Delivery, Inbox, Item, Thread
from reviewqueue.notifications import channels
from reviewqueue.privacy import erasure, settings
from reviewqueue.questions.model import Answer, RawQuestion
from reviewqueue.sources.base import PendingInterrupt, Snapshot
from reviewqueue.sync import mirror
from tests.released import API_KEY, CALLS
from tests.rig.cast import ROLES, Person, add_inbox, human_interrupt
from tests.rig.policies import TWO_STAGES, add_managers_and_directors, add_policy

RULE = {
    "name": "Release",
    "when": "payload.type == 'release'",
    "choices": [{"id": "go", "label": "Release", "tone": "yes", "reply": "{'go': true}"}],
}


def make():
    """Gives the admin's token, and the API's answers."""
    people = {name: Person(name, role) for name, role in ROLES.items()}
    token = tokens.create_token(OPERATOR, people["admin"].user)
    api = Client(headers={"Authorization": f"Bearer {token}", "Host": "localhost"})
    _items(_payments(), people["reviewer-1"].actor)
    _pushed(api)
    said = {call: api.get(f"/api/v1{call}").json() for call in CALLS}
    assert set(Item.objects.values_list("status", flat=True)) == set(Item.Status.values)
    connection.close()
    return {"token": token, "calls": said}


def _payments():
    inbox = add_inbox("payments", "https://agents.invalid", name="Payments", api_key=API_KEY)
    rules.save(OPERATOR, inbox, RULE)
    add_managers_and_directors()
    add_policy(inbox, "Large", stages=TWO_STAGES, actions=["wire"], deadline={"after": "4h"})
    settings.mask_everything(OPERATOR, inbox)
    workflow.save(OPERATOR, inbox, WORKFLOW)
    channels.add(OPERATOR, inbox, "webhook", channels.Settings("Desk", "https://hooks.invalid/"))
    return inbox


def _items(inbox, reviewer):
    payment = human_interrupt("pay", {"to": "ops@example.com", "amount": 5}, "Invoice **118**")
    triage.claim(reviewer, _ask(inbox, payment).pk)
    triage.comment(reviewer, _ask(inbox, {"type": "release", "intent": "ship"}).pk, "Checked")
    halfway = _ask(inbox, human_interrupt("wire", {"amount": 9000}))
    decide(reviewer, halfway.pk, [Answer("edit", {"amount": 8500})], None)
    for state in ("waiting", "delivered", "failed", "unknown", "not_sent", "delivered"):
        item = _ask(inbox, payment)
        decision = decide(reviewer, item.pk, [Answer("accept")], None)
        if state != "waiting":
            _settle(decision, state)
    erasure.erase(OPERATOR, item.pk)
    _settle(end_thread(reviewer, _ask(inbox, payment).pk, None), "delivered")


def _pushed(api):
    body = {"slug": "freight", "kind": "push", "callback_url": "https://freight.invalid/answers"}
    assert api.post("/api/v1/inboxes", body, "application/json").status_code == 201
    token = enrolling.token_for(OPERATOR, Inbox.objects.get(slug="freight"), "cargo-agent")
    body = {"key": "160-45872910", "payload": "Rebook it? (yes/no)"}
    headers = {"Authorization": f"Bearer {token}"}
    pushed = api.post("/api/v1/inboxes/freight/items", body, "application/json", headers=headers)
    assert pushed.status_code == 201


@write_transaction()
def _ask(inbox, payload):
    key = uuid.uuid4()
    thread = insert_thread(Thread(inbox=inbox, deployment=inbox.deployment, key=str(key)))
    pending = PendingInterrupt(key.hex, RawQuestion(payload, node="ask"), key.hex, "ask")
    snapshot = Snapshot(thread.key, (), busy=False, checkpoint_id="1", pending=(pending,))
    mirror.apply(thread, snapshot)
    return thread.items.get()


@write_transaction()
def _settle(decision, state):
    lock_thread(decision.item.thread_id)
    cause = "" if state == "delivered" else "An example of a cause."
    outcomes.settle(decision.deliveries.get(), Delivery.State(state), cause)
