from datetime import timedelta

import pytest
from axes.models import AccessAttempt
from django.test import Client
from django.utils import timezone

from inbox.accounts import tokens
from inbox.accounts.models import Failures, Link, User
from reviewqueue.models import AuditEvent
from tests.rig.cast import PASSWORD

NEW = {"password": "another-long-phrase", "again": "another-long-phrase"}


def sign_in(name, password=PASSWORD, address="127.0.0.1", **more):
    data = {"username": name, "password": password, **more}
    return Client().post("/login/", data, REMOTE_ADDR=address)


def test_a_name_signs_in_whatever_its_case_and_a_failure_does_not_say_which_part_was_wrong(cast):
    assert sign_in(" ADMIN ")["Location"] == "/"
    for response in (sign_in("admin", "wrong"), sign_in("no-such-user")):
        assert "do not match an active account" in response.text


def test_five_failures_block_that_name_from_that_address_for_a_while(cast):
    for name in ("admin", "Admin", "ADMIN", " admin", "\uff41dmin"):
        sign_in(name, "wrong", unasked="a\0b")

    blocked = sign_in("admin")

    assert blocked.status_code == 429
    assert "Too many attempts" in blocked.text
    assert sign_in("adm\u0131n").status_code != 302
    assert sign_in("admin", address="127.0.0.2").status_code == 302
    assert sign_in("auditor").status_code == 302
    AccessAttempt.objects.update(attempt_time=timezone.now() - timedelta(minutes=6))
    assert sign_in("admin").status_code == 302


def test_guesses_at_the_current_password_are_throttled_and_the_new_one_is_not_kept(cast):
    client = cast.reviewer.client()

    for _ in range(5):
        last = client.post("/account/password/", NEW | {"current_password": "a-wrong-guess"})

    assert last.status_code == 429
    kept = str(list(AccessAttempt.objects.values()))
    assert NEW["password"] not in kept
    assert "a-wrong-guess" not in kept


def test_signing_in_leads_only_to_this_site(cast):
    for elsewhere in ("https://example.com/", "//example.com", "/\\example.com", "javascript:1"):
        assert sign_in("admin", next=elsewhere)["Location"] == "/"
    asked = Client().get("/history/?person=admin")["Location"]
    response = Client().post(asked, {"username": "admin", "password": PASSWORD})
    assert response["Location"] == "/history/?person=admin"


def test_changing_the_password_keeps_this_session_and_ends_the_others(cast):
    here, there = cast.reviewer.client(), cast.reviewer.client()

    here.post("/account/password/", NEW | {"current_password": PASSWORD})

    assert (here.get("/account/").status_code, there.get("/account/").status_code) == (200, 302)
    assert sign_in("reviewer-1", NEW["password"]).status_code == 302


def test_a_link_survives_a_preview_and_a_weak_password_and_then_works_once(cast):
    link = tokens.create_link(Link.Purpose.SET_PASSWORD, cast.reviewer.user)
    client = Client()

    assert link.split("/")[2] not in str(list(Link.objects.values()))
    assert Client().get(link).status_code == 200
    assert "too short" in client.post(link, {"password": "abc", "again": "abc"}).text
    assert "differ" in client.post(link, NEW | {"again": "something-else"}).text
    assert client.post(link, NEW)["Location"] == "/"
    assert "reviewer-1" in client.get("/account/").text
    assert Client().post(link, NEW).status_code == 404


def test_a_link_expires(cast):
    link = tokens.create_link(Link.Purpose.SET_PASSWORD, cast.reviewer.user)
    Link.objects.update(expires_at=timezone.now())

    response = Client().post(link, NEW)

    assert response.status_code == 404
    assert "expired" in response.text


@pytest.mark.django_db
def test_only_the_first_of_the_first_run_links_makes_an_admin():
    first, second = (tokens.create_link(Link.Purpose.FIRST_ADMIN) for _ in range(2))

    Client().post(first, NEW | {"username": "admin"})

    assert Client().post(second, NEW | {"username": "another"}).status_code == 404
    assert list(User.objects.values_list("username", "role")) == [("admin", "admin")]


def test_signing_in_and_out_is_recorded_and_guesses_add_few_events_and_nothing_typed(cast):
    before = AuditEvent.objects.count()
    client = sign_in("ADMIN").client
    for _ in range(2):
        client.post("/logout/")
    for number in range(11):
        sign_in(f"{PASSWORD}-{number}")
    for _ in range(7):
        sign_in("auditor", "a-wrong-guess")

    events = AuditEvent.objects.order_by("pk")[before:]

    assert [(event.kind, event.actor, event.facts()) for event in events] == [
        ("user.signed_in", "admin", {"user": "admin", "method": "password"}),
        ("user.signed_out", "admin", {"user": "admin"}),
        ("user.sign_in_failed", "(visitor)", {"user": None, "attempts_today": 1}),
        ("user.sign_in_failed", "(visitor)", {"user": None, "attempts_today": 10}),
        ("user.sign_in_failed", "(visitor)", {"user": "auditor", "attempts_today": 1}),
        ("user.locked_out", "(visitor)", {"user": "auditor", "attempts_today": 1}),
    ]
    Failures.objects.update(day=timezone.now().date() - timedelta(days=1))
    sign_in("no-such-user")
    assert AuditEvent.objects.count() == before + 7
