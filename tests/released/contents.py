"""A little of everything that can be stored, made through the product's own functions."""

import uuid
from contextlib import closing

from django.db import connection
from django.test import Client, override_settings

from inbox.accounts import tokens
from inbox.accounts.agents import enrolling
from inbox.demo.banking_inbox import WORKFLOW
from reviewqueue.core.access import OPERATOR
from reviewqueue.core.leases import Lease
from reviewqueue.core.locks import insert_thread, lock_thread
from reviewqueue.core.transactions import write_transaction
from reviewqueue.decisions.decide import decide, end_thread
from reviewqueue.delivery import outcomes
from reviewqueue.inboxes import rules, workflow
from reviewqueue.items import backlog, triage
from reviewqueue.models import Change, Delivery, Inbox, Item, Thread
from reviewqueue.notifications import channels, personal
from reviewqueue.privacy import erasure, settings
from reviewqueue.questions.model import Answer, RawQuestion
from reviewqueue.slack import links
from reviewqueue.sources.base import PendingInterrupt, Snapshot
from reviewqueue.sync import mirror
from reviewqueue.worker import jobs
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
    _set_up(api, people["reviewer-1"])
    stories = [f"/items/{item_id}/story" for item_id in _tool_calls(api)]
    said = {call: _call(api, "get", call) for call in (*CALLS, *stories)}
    assert set(Item.objects.values_list("status", flat=True)) == set(Item.Status.values)
    # Last, since a call would finish it: a change that no worker has reached.
    payments = Inbox.objects.get(slug="payments")
    backlog.add(OPERATOR, payments.pk, Change.Kind.POLICIES, payments.items.filter(status="open"))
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


def _set_up(api, reviewer):
    view = {"action": "notify", "view": "message", "arguments": {"to": "depot", "body": "words"}}
    _call(api, "put", "/inboxes/payments/actions", actions=[view | {"headline": "Tell {depot}"}])
    hours = {"time_zone": "Europe/Berlin", "week": {"monday": ["09:00-17:00"]}}
    _call(api, "put", "/inboxes/payments/working-hours", holidays=["2030-12-25"], **hours)
    oauth = {"token_url": "https://tokens.invalid/", "client_id": "inbox", "client_secret": API_KEY}
    deployment = {"url": "https://depots.invalid", "graph": "agent", "paused": True}
    _call(api, "post", "/inboxes", slug="depots", oauth=oauth, **deployment)
    _call(api, "patch", "/inboxes/payments", image_hosts=["images.invalid"], allow_messages=True)
    _call(api, "patch", "/users/reviewer-1", email="reviewer-1@example.com")
    away = {"starts_at": "2090-01-01T00:00:00Z", "ends_at": "2090-01-08T00:00:00Z"}
    _call(api, "put", "/users/reviewer-1/absence", delegate="reviewer-2", **away)
    member = links.Member("T0EXAMPLE", "U0EXAMPLE")
    with override_settings(SLACK_BOT_TOKEN="xoxb-example", SLACK_APP_TOKEN="xapp-example"):
        links.propose(links.start(reviewer.user), member, "Example", "reviewer-1")
        links.confirm(reviewer.actor, "T0EXAMPLE/U0EXAMPLE")
        personal.choose(reviewer.actor, reviewer.user, personal.Choices({"slack": "at_once"}))


def _tool_calls(api):
    """One that was edited, spent and run, and one that ran although it was refused."""
    _call(api, "post", "/inboxes", slug="tools", kind="push", max_open_items=500)
    _call(api, "patch", "/inboxes/tools/reasons", refusing=["Too risky"], editing=["Wrong amount"])
    decisions = (
        {"answers": [{"choice": "edit", "args": {"amount": 4}}], "reason_label": "Wrong amount"},
        {"answers": [{"choice": "ignore"}], "reason_label": "Too risky"},
    )
    for number, decision in enumerate(decisions):
        asked = {"key": f"pay-{number}", "payload": human_interrupt("pay"), "once": number == 0}
        item_id = _call(api, "post", "/inboxes/tools/items", **asked)["id"]
        _call(api, "post", f"/items/{item_id}/decision", **decision)
        _deliver(Item.objects.get(pk=item_id))
        if asked["once"]:
            _call(api, "post", f"/items/{item_id}/spend", nonce="example")
        _call(api, "post", f"/items/{item_id}/effects", effects=["ran"])
        yield item_id


def _deliver(item):
    with closing(jobs.Connections()) as connections:
        lease = Lease.take(Thread.objects.all(), item.thread_id)
        jobs.SourceJob(lease, item.inbox_id).run(connections)


def _call(api, method, path, **body):
    sent = (body, "application/json") if body else ()
    reply = getattr(api, method)(f"/api/v1{path}", *sent)
    assert reply.status_code < 300, (path, reply.text)
    return reply.json()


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
