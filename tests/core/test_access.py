"""Holds the routes to tests/routes. A route or a method that has no row there fails."""

import re
import socket
from contextlib import contextmanager
from urllib.parse import urlencode

import pytest
from django.conf import settings
from django.db import connection, transaction
from django.test import Client
from django.urls import URLResolver, get_resolver

from inbox.accounts import tokens
from inbox.accounts.models import Link
from reviewqueue.core import secrets
from reviewqueue.core.access import OPERATOR
from reviewqueue.decisions.decide import decide
from reviewqueue.inboxes import rules
from reviewqueue.lib import jsontext
from reviewqueue.models import Item
from reviewqueue.questions.model import Answer
from tests.rig.cast import add_inbox
from tests.routes import ROUTES, things
from tests.routes.reviewing import RULE
from tests.routes.roles import ANYONE

METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")
# These carry their own secret and use no cookie.
WITHOUT_CSRF = ("/api/", "/hooks/")


def routes(patterns=None, prefix="/"):
    for pattern in get_resolver().url_patterns if patterns is None else patterns:
        route = prefix + re.sub(r"<(?:\w+:)?(\w+)>", r"{\1}", str(pattern.pattern))
        if isinstance(pattern, URLResolver):
            yield from routes(pattern.url_patterns, route)
        else:
            yield route


def rows():
    for key, row in ROUTES.items():
        who, body = row if isinstance(row, tuple) else (row, {})
        yield (*key.split(), who, body)


@pytest.fixture
def inbox(cast):
    """On a port that is ours and refuses connections, for the routes that call a deployment."""
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        yield add_inbox("payments", f"http://127.0.0.1:{closed.getsockname()[1]}")


@pytest.fixture
def address(cast, inbox, make_item):
    """Fills a route with things that exist, all in the reviewers' inbox."""
    item = make_item()
    decision = decide(cast.reviewer.actor, make_item().pk, [Answer("accept")], None)
    tokens.create_token(OPERATOR, cast.reviewer.user)
    link = tokens.create_link(Link.Purpose.SET_PASSWORD, cast.colleague.user)
    names = things(inbox, item) | {
        "item_id": item.pk,
        "decision_id": decision.pk,
        "sequence": 1,
        "slug": inbox.slug,
        "inbox_id": inbox.pk,
        "rule_id": rules.save(OPERATOR, inbox, RULE).pk,
        "username": cast.colleague.name,
        "token_id": cast.reviewer.user.tokens.get().pk,
        "secret": secrets.unseal(inbox.sealed_hook_secret),
        "key": item.thread.key,
    }
    return lambda route: link if route.startswith("/welcome/") else route.format(**names)


class Visitor:
    """Has a session for pages and a token for the API, and undoes whatever each request did."""

    def __init__(self, person):
        self.session = person.client().session.session_key if person else ""
        self.token = tokens.create_token(OPERATOR, person.user) if person else ""

    def send(self, method, path, body=None, **options):
        client = Client(raise_request_exception=False, **options)
        if path.startswith("/api/"):
            headers = {"Authorization": f"Bearer {self.token}"} if self.token else {}
            sent = (jsontext.dump(body or {}), "application/json")
        else:
            client.cookies[settings.SESSION_COOKIE_NAME], headers = self.session, {}
            sent = (urlencode(body or {}), "application/x-www-form-urlencoded")
        with transaction.atomic(), _noting_writes() as writes:
            response = client.generic(method, path, *sent, headers=headers)
            transaction.set_rollback(True)
        response.writes = writes
        return response


@contextmanager
def _noting_writes():
    writes = []

    def note(execute, sql, *rest):
        if sql.lstrip().upper().startswith(("INSERT", "UPDATE", "DELETE")):
            writes.append(sql[:60])
        return execute(sql, *rest)

    with connection.execute_wrapper(note):
        yield writes


def is_refusal(response):
    to_sign_in = response.get("Location", "").startswith("/login/?next=")
    return response.status_code in (401, 403, 404) or to_sign_in


def test_every_route_has_a_rule():
    unmatched = set(routes()) ^ {route for _, route, _, _ in rows()}

    assert not unmatched, "\n".join(sorted(unmatched))


@pytest.mark.parametrize("role", sorted(ANYONE))
def test_each_role_gets_what_the_table_says_and_a_refusal_changes_nothing(role, cast, address):
    visitor, wrong = Visitor(getattr(cast, role, None)), []
    for method, route, who, body in rows():
        response = visitor.send(method, address(route), body)
        status = response.status_code
        if is_refusal(response) == (role in who) or status in (405, 500):
            wrong.append(f"{method} {route} gave {status}")
        elif role not in who and response.writes:
            wrong.append(f"{method} {route} was refused, yet ran {response.writes}")
    assert not wrong, "\n".join(wrong)


def test_a_method_without_a_rule_does_nothing(cast, address):
    admin, wrong = Visitor(cast.admin), []
    for route in set(routes()):
        for method in METHODS:
            if f"{method} {route}" not in ROUTES:
                response = admin.send(method, address(route), enforce_csrf_checks=False)
                if response.status_code not in (404, 405) or response.writes:
                    wrong.append(f"{method} {route} gave {response.status_code}")
    assert not wrong, "\n".join(wrong)


def test_every_page_that_takes_a_form_needs_its_csrf_token(cast, address):
    visitors = {role: Visitor(getattr(cast, role)) for role in ("admin", "reviewer")}
    for method, route, who, body in rows():
        if method != "GET" and not route.startswith(WITHOUT_CSRF):
            visitor = visitors["admin" if "admin" in who else "reviewer"]
            response = visitor.send(method, address(route), body, enforce_csrf_checks=True)
            assert (response.status_code, response.writes) == (403, []), route
            assert "Reload it" in response.text, route


def test_a_session_does_not_open_the_api_nor_a_token_a_page(cast, address):
    bearer = {"Authorization": f"Bearer {tokens.create_token(OPERATOR, cast.admin.user)}"}

    assert cast.admin.client().get("/api/v1/items").status_code == 401
    assert Client(headers=bearer).get("/inboxes/")["Location"].startswith("/login/")


def test_every_page_carries_the_strict_policy_and_needs_nothing_it_forbids(cast, address):
    admin = Visitor(cast.admin)
    paths = [address(route) for method, route, _, _ in rows() if method == "GET"]
    for path in [*paths, "/nowhere/"]:
        response = admin.send("GET", path)
        policy = dict(
            rule.strip().split(" ", 1) for rule in response["Content-Security-Policy"].split(";")
        )
        assert policy["default-src"] == policy["frame-ancestors"] == "'none'", path
        assert set(" ".join(policy.values()).split()) <= {"'none'", "'self'", "data:"}, path
        assert policy["script-src"] == policy["style-src"] == "'self'", path
        is_saved = response.get("Content-Disposition", "").startswith("attachment")
        if response["Content-Type"].startswith("text/html") and not is_saved:
            inline = r"<style|<script(?![^>]*(src=|application/json))|<[^>]+\s(style|on\w+)="
            assert not re.search(inline, response.text), path


def test_lists_show_an_outsider_nothing_of_the_inbox(cast, inbox, make_item):
    for _ in range(2):
        item = make_item({"question": "Pay the zebra keeper?"})
    decide(cast.reviewer.actor, item.pk, [Answer("submit", value=1)], None)
    assert Item.objects.filter(status="open").exists()

    for path in ("/", "/?view=sending", "/history/", "/api/v1/items", "/api/v1/inboxes"):
        member, outsider = (
            Visitor(each).send("GET", path) for each in (cast.reviewer, cast.outsider)
        )
        word = inbox.slug if path.endswith("inboxes") else "zebra"
        assert word in member.text, path
        assert word not in outsider.text, path
