import json
import os
import socket
import subprocess
import sys
from dataclasses import replace
from datetime import timedelta
from urllib.parse import parse_qs, urlsplit

import httpx
import pytest
from django.test import Client
from django.utils import timezone
from playwright.sync_api import expect

from inbox.accounts import tokens, users
from inbox.accounts.models import Identity, Link, User
from inbox.accounts.sso import configuration
from reviewqueue.core.access import OPERATOR
from reviewqueue.models import AuditEvent
from reviewqueue.notifications import personal
from reviewqueue.policies import groups
from tests.accounts.sso import provider
from tests.forms.pages import everything_stored
from tests.operations.stand_in import answering
from tests.rig.cast import PASSWORD
from tests.rig.tls import server_context
from tests.sources.stub import reply, serving

DISCOVERY = "/.well-known/openid-configuration"


@pytest.fixture(scope="module")
def issuer(tmp_path_factory):
    command = [sys.executable, provider.__file__, tmp_path_factory.mktemp("provider")]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().strip()
        finally:
            process.kill()


@pytest.fixture(autouse=True)
def _switched_on(issuer, settings, monkeypatch):
    for name, value in {
        "ISSUER": issuer,
        "CLIENT_ID": provider.CLIENT_ID,
        "CLIENT_SECRET": provider.CLIENT_SECRET,
        "ADMIN_GROUPS": "Inbox Admins",
        "AUDITOR_GROUPS": "compliance",
        "REVIEWER_GROUPS": "finance, support",
        "SYNCED_GROUPS": "Directors",
    }.items():
        monkeypatch.setenv(f"REVIEW_INBOX_OIDC_{name}", value)
    settings.OIDC = configuration.read()


class Visit:
    """One browser's way to the provider, up to the moment that it comes back."""

    def __init__(self, *in_groups, sub="id-1", name="treasurer", back_to="/history/", **claims):
        self.client = Client(headers={"Host": "127.0.0.1"})
        self.sent_to = self.client.get("/login/sso/", {"next": back_to})["Location"]
        claims = {"sub": sub, "preferred_username": name, "groups": in_groups} | claims
        asserted = {"claims": json.dumps({key: each for key, each in claims.items() if each})}
        with httpx.Client(trust_env=False, verify=False) as there:  # Plain HTTP, on loopback.
            form = there.get(self.sent_to).next_request.url
            self.callback = there.send(there.post(form, data=asserted).next_request).next_request

    def back(self):
        self.response = self.client.get(self.callback.url.raw_path.decode())
        return self

    @property
    def is_in(self):
        return self.client.get("/account/").status_code == 200


def api_status(token):
    return Client(headers={"Authorization": f"Bearer {token}"}).get("/api/v1/items").status_code


def test_the_providers_groups_set_the_role_at_each_sign_in_and_losing_them_ends_access(db):
    directors, ours = (groups.add(OPERATOR, name, []) for name in ("Directors", "Managers"))
    first_start = tokens.create_link(Link.Purpose.FIRST_ADMIN)
    first = Visit("Inbox Admins", "finance", "Directors", "Managers").back()
    user = User.objects.get()
    token = tokens.create_token(OPERATOR, user)

    assert parse_qs(urlsplit(first.sent_to).query)["code_challenge_method"] == ["S256"]
    assert (first.response["Location"], user.username, user.role) == (
        "/history/",
        "treasurer",
        "admin",
    )
    assert (groups.member_names(directors), groups.member_names(ours)) == (["treasurer"], [])
    assert first.client.session.get_expiry_date() == user.identity.trusted_until

    # The only admin, under a new name, with groups that only the userinfo endpoint gives.
    assert Visit(name="renamed", in_userinfo={"groups": ["support", "Directors"]}).back().is_in
    assert list(User.objects.values_list("username", "role")) == [("treasurer", "reviewer")]
    assert (first.is_in, api_status(token)) == (True, 200)
    assert Client().get(first_start).status_code == 404

    for _ in range(2):
        refused = Visit("Directors").back()
    assert "in no group" in refused.response.text
    assert (refused.is_in, first.is_in, api_status(token)) == (False, False, 401)
    assert groups.member_names(directors) == []
    assert AuditEvent.objects.filter(kind="user.access_ended").count() == 1

    assert Visit("compliance", "Directors", back_to="//example.com").back().response.url == "/"
    assert (User.objects.get().role, groups.member_names(directors)) == ("auditor", [])
    token = tokens.create_token(OPERATOR, user)
    assert api_status(token) == 200
    Identity.objects.update(trusted_until=timezone.now() - timedelta(seconds=1))
    assert api_status(token) == 401


def test_only_an_admin_joins_an_identity_to_an_existing_account(cast, settings):
    for stranger in (Visit("sales"), Visit("finance", name="ADMIN"), Visit(name="admin")):
        assert (stranger.back().response.status_code, stranger.is_in) == (403, False)
    assert (User.objects.count(), Identity.objects.count()) == (5, 0)
    assert "subject: id-1" in Visit("finance", name="reviewer-1").back().response.text

    admin = cast.admin.client()
    admin.post("/users/reviewer-1/", {"action": "link", "subject": "id-1"})

    assert "reviewer-1" in Visit("finance").back().client.get("/account/").text
    assert admin.post("/users/auditor/", {"action": "link", "subject": "id-1"}).status_code == 409
    with_password = Client().post("/login/", {"username": "reviewer-1", "password": PASSWORD})
    assert "do not match" in with_password.text
    assert "/welcome/" not in admin.post("/users/reviewer-1/", {"action": "reset"}).text
    link = tokens.create_link(Link.Purpose.SET_PASSWORD, cast.reviewer.user)
    assert "takes no password" in Client().get(link).text

    users.change(OPERATOR, cast.reviewer.user, active=False)
    assert "deactivated" in Visit("Inbox Admins").back().response.text
    assert User.objects.get(username="reviewer-1").role == "reviewer"

    users.change(OPERATOR, cast.reviewer.user, active=True)
    Identity.objects.update(issuer="https://id.example.com")
    assert not Visit("finance", name="reviewer-1").back().is_in

    settings.OIDC = None
    link = tokens.create_link(Link.Purpose.SET_PASSWORD, cast.reviewer.user)
    Client().post(link, {"password": PASSWORD, "again": PASSWORD})
    assert api_status(tokens.create_token(OPERATOR, cast.reviewer.user)) == 200
    assert not Identity.objects.exists()


def test_groups_that_the_provider_leaves_out_refuse_the_sign_in_and_change_nothing(db):
    groups.add(OPERATOR, "Directors", [])
    earlier = Visit("finance", "Directors").back()
    token, before = tokens.create_token(OPERATOR, User.objects.get()), everything_stored()
    elsewhere = {"_claim_names": {"groups": "src1"}}

    for claims in (elsewhere, {"hasgroups": True}, elsewhere | {"sub": "id-2", "name": "new"}):
        refused = Visit(**claims).back()
        assert (refused.response.status_code, refused.is_in) == (403, False)
        assert "groups that are assigned to this application" in refused.response.text

    assert everything_stored() == before
    assert (earlier.is_in, api_status(token)) == (True, 200)
    assert Visit(**elsewhere, in_userinfo={"groups": ["finance"]}).back().is_in
    assert "no group" in Visit(_claim_names={"address": "src1"}).back().response.text


def test_a_new_user_has_the_providers_address_and_is_told_nothing_once_access_ends(db, settings):
    settings.EMAIL_HOST = "mail.invalid"
    Visit("finance", email="treasury@example.com").back()
    Visit("finance", sub="id-2", name="other", email="a@example.com", email_verified="false").back()
    user, other = User.objects.order_by("pk")
    assert (user.email, other.email) == ("treasury@example.com", "")
    personal.choose(OPERATOR, user, personal.Choices({"email": "at_once"}))

    Visit("no such group").back()

    assert personal.choices_of(user).paces["email"] == "off"


def test_ssl_cert_file_is_trusted_as_well_as_the_usual_roots(db, settings, tmp_path, monkeypatch):
    described = httpx.get(f"{settings.OIDC.issuer}{DISCOVERY}", trust_env=False).json()

    def start(name):
        with serving(b"", server_context(tmp_path / name)) as server:
            server.answer = reply(described | {"issuer": server.url})
            settings.OIDC = replace(settings.OIDC, issuer=server.url)
            return Client().get("/login/sso/")

    for name in ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr("requests.adapters.DEFAULT_CA_BUNDLE_PATH", str(tmp_path / "public.pem"))
    assert start("public.pem").status_code == 302
    assert "SSL_CERT_FILE must name" in start("company.pem").text

    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "company.pem"))
    assert [start(name).status_code for name in ("company.pem", "public.pem")] == [302, 302]
    assert "TLS to the provider failed" in start("stranger.pem").text
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "missing.pem"))
    assert "no readable file" in start("public.pem").text


def test_an_answer_counts_only_for_the_sign_in_that_asked_for_it(db, settings, monkeypatch):
    ours, theirs = Visit("finance"), Visit("Inbox Admins", sub="id-2")
    ours.callback.url = ours.callback.url.copy_set_param("code", theirs.callback.url.params["code"])
    assert "invalid_grant" in ours.back().response.text  # The provider checked the verifier.
    ours.callback = theirs.callback
    assert "another browser" in ours.back().response.text
    assert "access_denied" in ours.client.get("/login/sso/callback/?error=access_denied").text
    assert (
        Visit(in_userinfo={"sub": "id-2", "groups": ["finance"]}).back().response.status_code == 502
    )

    late = Visit("finance")
    settings.OIDC = replace(settings.OIDC, client_secret="wrong")
    assert "invalid_client" in late.back().response.text
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        settings.OIDC = replace(settings.OIDC, issuer=f"http://127.0.0.1:{closed.getsockname()[1]}")
        assert "gave no answer" in Client().get("/login/sso/").text
    monkeypatch.setitem(sys.modules, "authlib", None)
    assert "[sso]" in Client().get("/login/sso/").text
    assert not User.objects.exists()


def test_a_provider_with_another_issuer_or_a_plain_address_is_refused(db, settings):
    described = httpx.get(f"{settings.OIDC.issuer}{DISCOVERY}", trust_env=False).json()
    with answering(200, lambda _: [json.dumps(described).encode()]) as url:
        settings.OIDC = replace(settings.OIDC, issuer=url)
        assert "REVIEW_INBOX_OIDC_ISSUER" in Client().get("/login/sso/").text
        described |= {"issuer": f"{url}/"}
        assert Client().get("/login/sso/").status_code == 302
        described |= {"userinfo_endpoint": "http://id.invalid/userinfo"}
        assert "userinfo_endpoint is not an https" in Client().get("/login/sso/").text


def test_a_browser_gets_there_and_back_under_the_strict_policy(site, page):
    page.goto(f"{site}/history/")
    if folder := os.environ.get("REVIEW_INBOX_TEST_SCREENSHOTS"):
        page.screenshot(path=f"{folder}/single-sign-on.png", caret="initial")

    page.get_by_role("link", name="Use single sign-on").click()
    claims = {"sub": "id-3", "email": "desk@example.com", "groups": "finance"}
    page.get_by_label("Claims").fill(json.dumps(claims))
    page.get_by_role("button", name="Continue").click()

    expect(page.get_by_role("heading", name="History", exact=True)).to_be_visible()
    event = AuditEvent.objects.get(kind="user.signed_in")
    assert event.facts() == {"user": "desk@example.com", "method": "sso"}
