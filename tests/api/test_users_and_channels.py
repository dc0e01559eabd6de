import pytest
from django.test import Client
from standardwebhooks import Webhook

from inbox.accounts import tokens
from reviewqueue.core.access import OPERATOR
from reviewqueue.models import AuditEvent
from reviewqueue.policies import groups
from tests.core.test_access import Visitor
from tests.push.agents import receiving
from tests.rig.cast import PASSWORD

CHANNELS = "/inboxes/payments/channels"


@pytest.fixture
def api(cast):
    return cast.admin.api()


@pytest.fixture
def receiver():
    with receiving() as receiver:
        yield receiver


def test_a_user_is_invited_changed_and_shut_out(api, cast):
    added = api("POST", "/users", {"username": "clerk", "email": "clerk@example.com"}).json()
    browser = Client()
    browser.post(added["link"], {"password": PASSWORD, "again": PASSWORD})
    assert browser.get("/account/").status_code == 200

    changed = api("PATCH", "/users/CLERK", {"role": "auditor", "active": False}).json()

    assert changed | {"link": added["link"]} == added | {"role": "auditor", "active": False}
    assert changed in api("GET", "/users").json()["users"]
    assert browser.get("/account/").status_code == 302
    assert AuditEvent.objects.filter(kind="user.changed", actor="admin").count() == 1


@pytest.mark.parametrize(
    ("method", "path", "body", "status"),
    [
        ("POST", "/users", {"username": "Admin"}, 422),
        ("POST", "/users", {"username": "clerk", "subject": "7"}, 409),
        ("PATCH", "/users/outsider", {"role": "admin", "email": "no address"}, 422),
        ("PATCH", "/users/admin", {"active": False}, 409),
        ("POST", "/users/admin/reset", None, 409),
        ("POST", "/inboxes/payments/agents", {"name": "bot"}, 422),
    ],
)
def test_a_refused_call_leaves_every_user_as_they_were(api, inbox, method, path, body, status):
    before = api("GET", "/users").json()

    assert api(method, path, body).status_code == status
    assert api("GET", "/users").json() == before


def test_a_stale_etag_changes_no_user(api, cast):
    admin, path = Visitor(cast.admin), "/api/v1/users/outsider"
    tag = {"If-Match": admin.send("GET", path)["ETag"]}
    assert admin.send("PATCH", path, {"role": "admin"}, headers=tag).status_code == 200
    api("PATCH", "/users/outsider", {"role": "auditor"})

    stale = admin.send("PATCH", path, {"role": "admin"}, headers=tag)

    assert (stale.status_code, stale.writes) == (412, [])


def test_an_agents_token_works_until_it_is_revoked(api):
    api("POST", "/inboxes", {"slug": "cargo", "kind": "push"})
    token = api("POST", "/inboxes/cargo/agents", {"name": "bot"}).json()["token"]
    [listed] = api("GET", "/users/bot/tokens").json()["tokens"]
    assert (tokens.actor_for_token(token).name, listed["ending"]) == ("bot", token[-4:])

    api("DELETE", f"/users/bot/tokens/{listed['id']}")

    assert tokens.actor_for_token(token) is None


def test_a_webhook_is_signed_with_the_secret_that_was_given_once(api, inbox, receiver):
    body = {"name": "Paging", "kind": "webhook", "url": f"{receiver.url}/hidden"}
    added = api("POST", CHANNELS, body).json()

    assert api("POST", f"{CHANNELS}/{added['id']}/check").json()["ok"]
    [sent] = receiver.received
    assert Webhook(added["signing_secret"]).verify(sent.body, sent.headers)
    listed = api("GET", CHANNELS).text
    assert "hidden" not in listed
    assert "whsec_" not in listed


def test_renaming_a_channel_whose_group_is_gone_does_not_make_it_hear_everything(api, inbox):
    group = groups.add(OPERATOR, "managers", [])
    body = {"name": "Mail", "url": "mailtos://mail.invalid", "only_for": "group:Managers"}
    added = api("POST", CHANNELS, body).json()
    groups.remove(OPERATOR, group.pk)

    renamed = api("PATCH", f"{CHANNELS}/{added['id']}", {"name": "Post"}).json()

    assert (added["only_for"], renamed["only_for"]) == ("group:managers", "nobody")
    assert (renamed["name"], renamed["occasions"]) == ("Post", added["occasions"])
