import re

import pytest
from django.db import OperationalError
from django.test import Client

from inbox.accounts import tokens, users
from inbox.accounts.agents import enrolling
from inbox.accounts.models import Link, Token, User
from reviewqueue import audit
from reviewqueue.core.access import OPERATOR
from reviewqueue.inboxes import actions as inbox_actions
from reviewqueue.lib.errors import Conflict
from reviewqueue.models import AuditEvent
from tests.rig.cast import PASSWORD

NEW = {"password": "another-long-phrase", "again": "another-long-phrase"}


def link_in(response):
    return re.search(r"/welcome/[\w-]+/", response.text)[0]


@pytest.mark.parametrize("actions", [["reset"], ["deactivate"], ["deactivate", "activate"]])
def test_every_old_way_in_ends_for_good(actions, cast):
    session, call = cast.reviewer.client(), cast.reviewer.api()
    link = tokens.create_link(Link.Purpose.SET_PASSWORD, cast.reviewer.user)

    for action in actions:
        response = cast.admin.client().post("/users/reviewer-1/", {"action": action})

    assert session.get("/account/").status_code == 302
    assert call("GET", "/items").status_code == 401
    assert Client().get(link).status_code == 404
    old = {"username": "reviewer-1", "password": PASSWORD}
    assert "do not match" in Client().post("/login/", old).text
    if action != "deactivate":
        assert Client().post(link_in(response), NEW)["Location"] == "/"


def test_a_password_change_that_a_reset_overtook_is_refused(cast):
    as_loaded = users.find("reviewer-1")
    users.reset(OPERATOR, cast.reviewer.user)

    with pytest.raises(Conflict):
        users.set_own_password(as_loaded, NEW["password"])

    assert not users.find("reviewer-1").has_usable_password()


@pytest.mark.parametrize("change", [{"action": "deactivate"}, {"role": "auditor"}])
def test_the_last_admin_stays_until_there_is_another(change, cast):
    client = cast.admin.client()

    refused = client.post("/users/admin/", change)

    assert refused.status_code == 409
    assert "only admin" in refused.text
    assert client.post("/users/outsider/", {"role": "admin"}).status_code == 303
    assert client.post("/users/admin/", change).status_code == 303


def test_a_change_of_role_reaches_sessions_and_tokens_at_once_and_is_recorded(cast, make_item):
    session, call, item = cast.reviewer.client(), cast.reviewer.api(), make_item()

    cast.admin.client().post("/users/reviewer-1/", {"role": "auditor"})

    answer = {"answers": [{"choice": "accept"}]}
    assert call("POST", f"/items/{item.pk}/decision", answer).status_code == 403
    assert session.get("/users/").status_code == 200
    event = AuditEvent.objects.get(kind="user.changed")
    assert event.actor == "admin"
    assert event.facts()["changes"] == {"role": {"from": "reviewer", "to": "auditor"}}


def test_a_name_that_could_pass_for_another_is_refused(cast):
    client = cast.admin.client()
    for name in ("ADMIN", "\u0430dmin", "(worker)", "a b", "a\0", "x" * 151, ""):
        response = client.post("/users/", {"username": name, "role": "reviewer"})
        assert response.status_code == 422, name
    assert User.objects.count() == 5


def test_a_token_is_shown_once_kept_as_a_digest_and_can_be_revoked(cast):
    client = cast.reviewer.client()

    secret = re.search(r"rvi_[\w-]+", client.post("/account/tokens/", {"label": "CI"}).text)[0]

    api = Client(headers={"Authorization": f"Bearer {secret}"})
    assert api.get("/api/v1/items").status_code == 200
    kept = [*Token.objects.values(), *AuditEvent.objects.values(), client.get("/account/").text]
    assert secret not in str(kept)
    client.post(f"/account/tokens/{Token.objects.get().pk}/revoke/")
    assert api.get("/api/v1/items").status_code == 401


def test_a_database_failure_writes_no_secret_back_into_the_page(cast, monkeypatch):
    link = tokens.create_link(Link.Purpose.SET_PASSWORD, cast.reviewer.user)
    client = cast.admin.client()

    def fail(*_, **__):
        raise OperationalError

    monkeypatch.setattr(audit, "record", fail)
    for path, form in [
        (link, NEW),
        ("/account/password/", NEW | {"current_password": PASSWORD}),
        ("/inboxes/new/", {"name": "A", "url": "a.invalid", "api_key": NEW["password"]}),
    ]:
        response = client.post(path, form)
        assert response.status_code == 503
        assert NEW["password"] not in response.text
        assert "Try again with what you entered" not in response.text


def test_an_agent_is_listed_as_one(cast):
    inbox = inbox_actions.add(OPERATOR, "pushed", inbox_actions.Settings(), "push")
    enrolling.token_for(OPERATOR, inbox, "billing-agent")
    page = cast.admin.client().get("/users/").text
    assert re.findall(r"<strong>([\w-]+)</strong></td>\s*<td>Agent<", page) == ["billing-agent"]
