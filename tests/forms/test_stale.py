"""What the table of every form does not reach: redrawn forms, races and the API's ETags."""

import threading

import pytest
from django.db import connection

from reviewqueue.core.access import OPERATOR
from reviewqueue.core.locks import lock_configuration
from reviewqueue.core.transactions import write_transaction
from reviewqueue.db import is_postgresql
from reviewqueue.inboxes import actions, members
from reviewqueue.models import Inbox
from reviewqueue.policies import actions as policies
from reviewqueue.web.views import inboxes as views
from tests.core.test_access import Visitor, rows
from tests.forms.pages import everything_stored, fields_of, fill, words
from tests.rig.desk import eventually
from tests.rig.policies import add_policy

PAGE = "/inboxes/payments/"
NOT_SETTINGS = ("/items", "/runs", "/check", "/threads", "/agents")
WRITES = [
    (method, route, body)
    for method, route, _, body in rows()
    if method != "GET" and route.startswith(("/api/v1/inboxes", "/api/v1/groups"))
    if not any(word in route for word in NOT_SETTINGS)
]


def test_a_form_drawn_again_after_a_mistake_is_still_stale(admin, inbox):
    post = fill(admin, PAGE, {"name": ""})
    members.remove(OPERATOR, inbox, "reviewer-2")
    mistaken = fields_of(post(), PAGE)

    response = admin.post(PAGE, mistaken | {"name": "Renamed"})

    assert (response.status_code, members.names(inbox)) == (409, ["reviewer-1"])


def test_a_change_that_the_form_cannot_overwrite_leaves_it_fresh(admin, inbox):
    post = fill(admin, PAGE, {"name": "Renamed"})
    actions.change(OPERATOR, inbox, actions.Settings(paused=True))

    assert post().status_code == 303
    assert Inbox.objects.values_list("name", "paused").get() == ("Renamed", True)


def test_a_damaged_version_saves_nothing(admin, inbox):
    response = fill(admin, PAGE, {"name": "Renamed", "form_version": "x:é"})()

    assert (response.status_code, Inbox.objects.get().name) == (409, "Payments")


def test_what_was_typed_is_shown_if_its_policy_has_been_removed(admin, inbox):
    policy = add_policy(inbox, approvals=2)
    post = fill(admin, f"{PAGE}policies/{policy.pk}/", {"name": "Large refunds", "save": ""})
    policies.remove(OPERATOR, inbox, policy.pk)

    response = post()

    assert (response.status_code, inbox.policies.count()) == (404, 0)
    assert "Large refunds" in words(response)


def test_a_change_just_before_the_lock_is_seen(admin, inbox, transactional_db, monkeypatch):
    """On PostgreSQL it commits while the form waits for the lock."""
    post, save, changed = fill(admin, PAGE, {"name": "Renamed"}), views._save, threading.Event()

    def is_waited_for():
        with connection.cursor() as cursor:
            cursor.execute(
                "SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND NOT granted"
            )
            return cursor.fetchone()[0]

    def remove_member():
        with write_transaction():
            lock_configuration()
            members.remove(OPERATOR, inbox, "reviewer-2")
            changed.set()
            if is_postgresql():
                eventually(is_waited_for, "the form to wait for the lock")
        connection.close()

    def overtaken(*arguments):
        other.start()
        changed.wait()
        return save(*arguments)

    other = threading.Thread(target=remove_member)
    monkeypatch.setattr(views, "_save", overtaken)
    response = post()
    other.join()

    assert (response.status_code, members.names(inbox)) == (409, ["reviewer-1"])


@pytest.mark.parametrize(("method", "route", "body"), WRITES)
def test_a_write_needs_the_etag_of_its_setting_if_it_sends_one(method, route, body, cast, names):
    names |= {"slug": "cargo"} if "signing-secret" in route else {}
    path, admin = route.format(**names), Visitor(cast.admin)
    read = path.partition("/members/")[0].removesuffix("/signing-secret")
    tag = admin.send("GET", read.rstrip("0123456789").rstrip("/"))["ETag"]

    stale, fresh, compressed = (
        admin.send(method, path, body, headers={"If-Match": each})
        for each in ('"older"', tag, f"W/{tag}")
    )

    assert (stale.status_code, stale.writes) == (412, [])
    assert fresh.status_code == compressed.status_code < 300


@pytest.mark.parametrize(("method", "route", "body"), WRITES)
def test_an_etag_moves_when_its_setting_does(method, route, body, cast, names):
    api, path = cast.admin.api(), route.format(**names).removeprefix("/api/v1")
    read = path.partition("/members/")[0].removesuffix("/signing-secret")
    read = read.rstrip("0123456789").rstrip("/")
    tag, before = api("GET", read)["ETag"], everything_stored()

    api(method, path, body)

    assert (api("GET", read).get("ETag") != tag) == (everything_stored() != before)
