"""An agent's rights, and how an admin sets it up."""

import html
import re

import pytest
from django.test import Client

from inbox.accounts import users
from reviewqueue.core import access, secrets
from reviewqueue.core.access import OPERATOR, Actor, Role
from reviewqueue.decisions.decide import decide
from reviewqueue.inboxes import actions, members
from reviewqueue.lib.errors import Refused
from reviewqueue.models import AuditEvent, Inbox
from reviewqueue.questions.model import Answer
from reviewqueue.queue import health
from tests.push.agents import YES, Agent, open_push_desk, status_of
from tests.routes import ROUTES


def test_an_agent_reaches_its_own_items_and_nothing_else(desk, cast):
    own, others = desk.agent.ask(), Agent(desk.inbox, "agent-2").ask()
    names = {"slug": "cargo", "item_id": own.pk, "username": "agent", "key": own.thread.key}
    let_in = set()
    for key, row in ROUTES.items():
        method, route = key.split()
        path = re.sub(r"{(\w+)}", lambda found: str(names.get(found[1], 1)), route)
        if path.startswith("/api/v1/") and method != "DELETE":
            body = row[1] if isinstance(row, tuple) else {}
            response = desk.agent.call(method, path.removeprefix("/api/v1"), body)
            if response.status_code not in (403, 404) and "cargo" in path + response.text:
                let_in.add(key)
    assert let_in == {
        "POST /api/v1/inboxes/{slug}/items",
        "POST /api/v1/inboxes/{slug}/runs",  # How it asks in an AG-UI inbox.
        "GET /api/v1/inboxes/{slug}/items/{item_id}",
        "GET /api/v1/inboxes/{slug}/items/{item_id}/answer",
    }
    decision = desk.agent.call("POST", f"/items/{own.pk}/decision", {"answers": [YES]})
    assert (decision.status_code, status_of(own)) == (404, "open")
    assert "no item" in desk.agent.answer(others)["detail"]
    assert (desk.agent.withdraw(others), status_of(others)) == (404, "open")
    assert cast.admin.api()("GET", f"{desk.agent.items}/{own.pk}/answer").status_code == 200

    user = users.find("agent")
    with pytest.raises(Refused):
        decide(Actor.of(user, "browser"), own.pk, [Answer("yes")], None)
    assert not access.may_decide(Actor.of(user, "api"), desk.inbox)
    deciders = [each.username for each in access.deciders(desk.inbox)]
    assert deciders == ["admin", "reviewer-1", "reviewer-2"]


def test_nobody_is_both_an_agent_and_someone_who_decides(desk, cast, inbox):
    api = cast.admin.api()

    def put(slug, name, role):
        return api("PUT", f"/inboxes/{slug}/members/{name}", {"role": role}).status_code

    assert put("payments", "agent", "reviewer") == 422
    assert put("payments", "outsider", "agent") == 422
    assert [put("cargo", name, "agent") for name in ("admin", "auditor", "reviewer-1")] == [422] * 3
    with pytest.raises(Refused, match="agent"):
        users.change(OPERATOR, users.find("agent"), role=Role.ADMIN)
    with pytest.raises(Refused, match="not an agent"):
        Agent(desk.inbox, "outsider")

    assert put("cargo", "agent", "reviewer") == 422
    assert put("cargo", "outsider", "agent") == 200
    members.replace(OPERATOR, desk.inbox, ["reviewer-1"])
    shown = api("GET", "/inboxes/cargo").json()
    assert (shown["members"], shown["agents"]) == (["reviewer-1"], ["agent", "outsider"])
    assert api("POST", "/inboxes/payments/items", {"key": "1", "payload": 1}).status_code == 409
    assert health.troubles([desk.inbox]) == {}


def test_a_token_ends_with_its_agents_last_inbox_and_so_never_comes_to_decide(desk, cast):
    post = open_push_desk(cast, "post")
    item, second = desk.agent.ask(), Agent(post.inbox, "agent-2")
    members.remove(OPERATOR, post.inbox, "agent")
    assert desk.agent.answer(item)["status"] == "open"

    members.remove(OPERATOR, desk.inbox, "agent")
    actions.remove(OPERATOR, post.inbox)

    for name, agent in [("agent", desk.agent), ("agent-2", second)]:
        members.add(OPERATOR, desk.inbox, name)
        assert (
            agent.call("POST", f"/items/{item.pk}/decision", {"answers": [YES]}).status_code == 401
        )
    assert AuditEvent.objects.filter(body__contains="revoked_tokens").count() == 2


def test_a_callback_is_checked_and_its_secrets_are_kept(cast):
    api, url = cast.admin.api(), "https://agent.example.com/hidden-path/?code=hidden-query"
    desk = open_push_desk(cast, callback_url=url, headers={"Authorization": "hidden-header"})

    assert desk.secret.startswith("whsec_")
    assert api("GET", "/inboxes/cargo").json()["callback_url"] == url
    assert "signing_secret" not in api("PATCH", "/inboxes/cargo", {"name": "Cargo"}).json()
    assert "hidden" not in cast.reviewer.api()("GET", "/inboxes/cargo").text
    assert not AuditEvent.objects.filter(body__contains="hidden").exists()
    assert desk.secret not in str(Inbox.objects.values().get())
    for change, words in [
        ({"callback_url": "https://other.example.com"}, "headers again"),
        ({"callback_url": "ftp://agent.example.com"}, "http://"),
        ({"callback_url": "https://name:word@agent.example.com"}, "password"),
        ({"callback_body": "{'a':"}, "not valid CEL"),
        ({"callback_body": "resume", "callback_preset": "mlflow"}, "preset"),
        ({"headers": {"Webhook-Id": "1"}}, "Leave it out"),
        ({"url": "https://agent.example.com"}, "no URL"),
    ]:
        response = api("PATCH", "/inboxes/cargo", change)
        assert (response.status_code, words in response.json()["detail"]) == (422, True), change


def test_an_admin_sets_up_a_push_inbox_from_its_pages(cast, receiver):
    admin = cast.admin.client()
    form = {"name": "Bank", "callback_url": f"{receiver.url}/invocations", "headers": "A: b"}

    def secret_in(response):
        return html.unescape(re.search(r'class="secret">([^<]+)', response.text)[1])

    checked = admin.post("/inboxes/new/?kind=push", form | {"check": ""})
    assert ("Connected." in checked.text, receiver.received) == (True, [])
    added = admin.post("/inboxes/new/?kind=push", form | {"callback_preset": "mlflow"})
    inbox = Inbox.objects.get()
    assert secrets.secrets_of(inbox) == [secret_in(added)]
    assert secrets.target_of(inbox).headers == (("A", "b"),)
    assert ("custom_inputs" in inbox.callback_body, inbox.receiver_deduplicates) == (True, False)

    token = secret_in(admin.post("/inboxes/bank/agents/", {"name": "bank-agent"}))

    def push(token=token):
        agent = Client(headers={"Authorization": f"Bearer {token}"})
        body = {"key": "a/b c", "payload": "Go? (yes/no)"}
        return agent.post("/api/v1/inboxes/bank/items", body, content_type="application/json")

    assert "/threads/" not in admin.get(f"/items/{push().json()['id']}/?inbox=bank").text
    assert admin.get("/inboxes/bank/threads/").status_code == 404
    page = admin.get("/inboxes/bank/").text
    assert ("bank-agent" in page, secret_in(added) in page, token in page) == (True, False, False)
    assert secret_in(admin.post("/inboxes/bank/signing-secret/")) != secret_in(added)
    admin.post("/inboxes/bank/agents/bank-agent/remove/")
    newer = secret_in(admin.post("/inboxes/bank/agents/", {"name": "bank-agent"}))
    assert (push().status_code, push(newer).status_code) == (401, 200)
