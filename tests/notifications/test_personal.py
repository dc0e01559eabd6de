"""From a person's choices to what a real mail server gets, with TLS and a password."""

import runpy
from datetime import UTC, datetime
from urllib.parse import quote

import pytest
from aiosmtpd.smtp import AuthResult

from inbox.accounts import users
from reviewqueue.core.access import OPERATOR
from reviewqueue.inboxes import members
from reviewqueue.models import Absence, AuditEvent, Channel, Group, Message, Notice
from reviewqueue.notifications import digests
from reviewqueue.policies import absences, assigning, groups, updating
from reviewqueue.privacy import erasure
from reviewqueue.privacy.settings import mask_everything
from tests.effects.conftest import pushed  # noqa: F401
from tests.forms.pages import fill, words
from tests.notifications.conftest import SITE, mail_server
from tests.policies.answering import ACCEPT, answer, edit
from tests.rig.cast import change_status, human_interrupt, settle
from tests.rig.policies import TWO_STAGES, add_managers_and_directors, add_policy, wait
from tests.rig.tls import server_context

pytestmark = [
    pytest.mark.django_db(transaction=True),
    pytest.mark.filterwarnings("ignore:'inbox.settings' found", "ignore:Session.login_data"),
]

PASSWORD = "p@ss:word/1"
LOGIN = f"inbox:{quote(PASSWORD, safe='')}@127.0.0.1"


def check_login(server, session, envelope, mechanism, given):
    return AuthResult(success=given == (b"inbox", PASSWORD.encode()), handled=False)


@pytest.fixture
def use_url(settings, monkeypatch):
    def use(url):
        monkeypatch.setenv("REVIEW_INBOX_EMAIL_URL", url)
        monkeypatch.setenv("REVIEW_INBOX_EMAIL_FROM", "Prüfung <inbox@example.com>")
        for name, value in runpy.run_module("inbox.settings").items():
            if name.startswith(("EMAIL_", "DEFAULT_FROM")):
                setattr(settings, name, value)

    return use


@pytest.fixture
def tls(tmp_path, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "mail.pem"))
    return server_context(tmp_path / "mail.pem")


@pytest.fixture
def post(tls, use_url, clock):
    """A server that takes nothing without STARTTLS and the password."""
    demands = {"require_starttls": True, "auth_required": True, "authenticator": check_login}
    with mail_server(tls_context=tls, **demands) as box:
        use_url(f"smtp+tls://{LOGIN}:{box.port}")

        def after(seconds=5):
            """What each person got since the last look: each line about an item."""
            box.mails.clear()
            box.recipients.clear()
            clock.send_after(seconds)
            assert sorted(box.recipients) == sorted({mail["To"] for mail in box.mails})
            return {mail["To"].partition("@")[0]: lines(mail) for mail in box.mails}

        box.after = after
        yield box


def lines(mail):
    return [each.partition(":")[0] for each in mail.get_content().splitlines() if "): " in each]


def choose(person, **typed):
    typed = {"email": f"{person.name}@example.com", "by_email": "at_once"} | typed
    return fill(person.client(), "/account/", typed, "/account/notifications/")(follow=True)


@pytest.fixture
def everyone(cast, inbox, post):
    for person in (cast.admin, cast.reviewer, cast.colleague, cast.outsider):
        assert "Saved." in choose(person).text


def test_each_stage_is_told_in_its_turn_and_both_hear_of_a_failure(
    everyone, cast, inbox, make_item, post
):
    add_managers_and_directors()
    groups.set_member(OPERATOR, Group.objects.get(name="managers").pk, "outsider", True)
    add_policy(inbox, stages=TWO_STAGES)

    item = make_item()
    assert post.after() == {"reviewer-1": ["Your turn to approve (Payments)"]}
    [mail] = post.mails
    assert mail["From"] == "Prüfung <inbox@example.com>"
    assert mail["Subject"] == "Review Inbox: 1 to approve"
    assert f"{SITE}/items/{item.pk}/" in mail.get_content().splitlines()

    answer(cast.reviewer, item, ACCEPT)
    assert post.after() == {"reviewer-2": ["Your turn to approve (Payments)"]}

    answer(cast.colleague, item, ACCEPT)
    assert post.after() == {}
    settle(item.deliveries.get(), "unknown")
    doubt = ["Your answer may not have arrived (Payments)"]
    assert post.after() == {"reviewer-1": doubt, "reviewer-2": doubt}
    assert not Notice.objects.exists()


def test_an_edit_makes_it_the_turn_of_whoever_approved_before(
    everyone, cast, inbox, make_item, post
):
    add_policy(inbox, approvals=2)
    item = make_item()
    assert post.after() == {}

    answer(cast.reviewer, item, ACCEPT)
    assert set(post.after()) == {"admin", "reviewer-2"}
    answer(cast.colleague, item, edit(amount=4))
    assert set(post.after()) == {"admin", "reviewer-1"}


def test_only_whoever_still_has_an_item_and_asked_is_told_of_it(everyone, cast, make_item, post):
    choose(cast.admin, occasions=["overdue"])
    passed_on, answered, own, unasked = (make_item() for _ in range(4))
    assigning.assign(cast.admin.actor, passed_on.pk, "reviewer-1")
    assigning.assign(cast.admin.actor, passed_on.pk, "reviewer-2")
    assigning.assign(cast.admin.actor, answered.pk, "reviewer-1")
    answer(cast.admin, answered, ACCEPT)
    assigning.assign(cast.reviewer.actor, own.pk, "reviewer-1")
    assigning.assign(cast.reviewer.actor, unasked.pk, "admin")

    assert post.after() == {"reviewer-2": ["Assigned to reviewer-2 (Payments)"]}


def test_an_overdue_item_is_told_to_who_had_it_and_who_gets_it(everyone, inbox, make_item, post):
    add_managers_and_directors()
    add_policy(inbox, assign_to="reviewer-1", deadline={"after": "1h", "escalate_to": "directors"})
    make_item()
    assert set(post.after()) == {"reviewer-1"}

    wait(hours=2)

    assert post.after() == {
        "reviewer-1": ["Overdue (Payments)"],
        "reviewer-2": ["Overdue, assigned to directors (Payments)"],
    }


def test_a_delegate_is_told_instead_only_where_they_may_decide(
    everyone, cast, inbox, make_item, post
):
    add_managers_and_directors()
    answered = make_item()
    answer(cast.reviewer, answered, ACCEPT)
    absence = Absence.objects.create(user=cast.reviewer.user, delegate=cast.colleague.user)
    Absence.objects.update(starts_at=answered.asked_at)

    settle(answered.deliveries.get(), "failed")
    assert post.after() == {
        "reviewer-2": ["An answer did not go through (Payments, in place of reviewer-1)"]
    }

    assigning.assign(cast.admin.actor, make_item().pk, group_name="managers")
    assert post.after() == {
        "reviewer-2": ["Assigned to managers (Payments, in place of reviewer-1)"]
    }

    add_policy(inbox, when="action == 'wire'", stages=TWO_STAGES)
    make_item(human_interrupt("wire"))  # The delegate is no manager.
    assert set(post.after()) == {"reviewer-1"}

    add_policy(inbox, "Refunds", when="action == 'refund'", assign_to="reviewer-1")
    make_item(human_interrupt("refund"))
    assert post.after() == {"reviewer-2": ["Assigned to reviewer-2 (Payments)"]}

    Absence.objects.filter(pk=absence.pk).update(delegate=cast.outsider.user)
    assigning.assign(cast.admin.actor, make_item().pk, group_name="managers")
    assert set(post.after()) == {"reviewer-1"}


def test_an_item_reaches_the_delegate_or_else_admins_are_told(everyone, inbox, make_item, post):
    add_policy(inbox, assign_to="reviewer-1")
    absences.save(OPERATOR, "reviewer-1", "reviewer-2")
    make_item()
    assert post.after() == {"reviewer-2": ["Assigned to reviewer-2 (Payments)"]}

    absences.save(OPERATOR, "reviewer-1", "outsider")
    assert post.after() == {"admin": ["Its assignee is away, with no cover (Payments)"]}


def test_a_contradiction_is_told_to_who_decided(everyone, pushed, post):  # noqa: F811
    pushed.answer({"choice": "reject"}).report("ran")

    assert [*post.after()] == ["reviewer-1"]
    assert "The agent did not do what was decided" in post.mails[0].get_content()


@pytest.mark.parametrize(
    "lose_access",
    [
        lambda user, inbox: members.remove(OPERATOR, inbox, user.username),
        lambda user, inbox: users.change(OPERATOR, user, active=False),
    ],
)
def test_access_is_checked_again_at_each_attempt(cast, inbox, make_item, post, lose_access):
    choose(cast.reviewer)
    assigning.assign(cast.admin.actor, make_item(human_interrupt("secret_deal")).pk, "reviewer-1")
    post.reply = "451 Try secret_deal later"
    assert set(post.after()) == {"reviewer-1"}
    first = post.mails[0]["Message-ID"]
    assert (set(post.after()), post.mails[0]["Message-ID"]) == ({"reviewer-1"}, first)
    for page in (
        cast.reviewer.client().get("/account/"),
        cast.admin.client().get("/users/reviewer-1/"),
    ):
        assert "refused the message, with the code 451" in page.text
    assert "secret" not in Channel.objects.get(way="email").failure

    lose_access(cast.reviewer.user, inbox)

    assert (post.after(60), Message.objects.count(), Notice.objects.count()) == ({}, 0, 0)


def test_a_digest_comes_once_a_day_masked_and_without_what_was_erased(
    cast, inbox, make_item, post, clock
):
    clock.now = datetime(2031, 1, 6, 9, tzinfo=UTC)
    choose(cast.reviewer, by_email="daily", digest_hour="7", time_zone="europe/berlin")
    add_policy(inbox, assign_to="reviewer-1", deadline={"after": "1h"})
    hostile = "pay\r\nBcc: other@example.com\r\n\r\n.\r\n"
    erased = make_item(human_interrupt("close_account", {"holder": "Tenant 4711"}))
    wait(hours=2)
    make_item(human_interrupt(hostile, {"iban": "DE89370400440532013000"}))
    change_status(erased, "superseded")
    erasure.erase(OPERATOR, erased.pk)
    mask_everything(OPERATOR, inbox)
    updating.catch_up()

    assert post.after(21 * 3600 - 1) == {}
    assert post.after(10) == {
        "reviewer-1": [
            "Missed its deadline, and is no longer open (Payments)",
            "Assigned to reviewer-1 (Payments)",
        ]
    }
    [mail] = post.mails
    assert mail["Subject"] == "Review Inbox, daily digest: 1 overdue, 1 assigned"
    text = mail.get_content()
    assert (mail["Bcc"], "Bcc" in text) == (None, True)
    assert not any(each in text for each in ("4711", "close", "DE89370400440532013000", "@"))
    assert post.after(24 * 3600) == {}


def test_leaving_the_digest_sends_what_it_held_and_turning_off_drops_it(cast, make_item, post):
    for person in (cast.reviewer, cast.colleague):
        choose(person, by_email="daily")
        assigning.assign(cast.admin.actor, make_item().pk, person.name)

    choose(cast.reviewer)
    choose(cast.colleague, by_email="off")

    assert (set(post.after()), Notice.objects.count()) == ({"reviewer-1"}, 0)
    last = AuditEvent.objects.filter(kind="user.notifications_changed").latest("sequence")
    assert (last.facts()["user"], last.facts()["paces"]["email"]) == ("reviewer-2", "off")


@pytest.mark.parametrize(
    ("hour", "now", "due"),
    [
        (8, "2031-03-29T07:00Z", "2031-03-30T06:00Z"),  # A day of 23 hours.
        (2, "2031-03-29T12:00Z", "2031-03-30T01:00Z"),  # An hour that is skipped.
        (2, "2031-10-26T00:30Z", "2031-10-27T01:00Z"),  # One that comes twice counts once.
    ],
)
def test_a_digest_follows_the_change_of_clocks(clock, hour, now, due):
    clock.now = datetime.fromisoformat(now)
    channel = Channel(is_digest=True, digest_hour=hour, time_zone="Europe/Berlin")
    assert digests.next_time(channel) == datetime.fromisoformat(due)


def test_a_test_mail_names_what_is_wrong(cast, post, tls, use_url, monkeypatch):
    def tried(url):
        use_url(url)
        page = words(choose(cast.reviewer, test=""))
        assert PASSWORD not in page
        return page

    assert "A test is on its way" in tried(f"smtp://{LOGIN}:{post.port}")
    assert "refused the user name" in tried(f"smtp+tls://inbox:wrong@127.0.0.1:{post.port}")
    assert "refused it: 530" in tried(f"smtp://127.0.0.1:{post.port}")
    assert "may want smtp+tls://" in tried(f"smtps://{LOGIN}:{post.port}")
    with mail_server(authenticator=check_login, auth_require_tls=False) as plain:
        assert "does not offer STARTTLS" in tried(f"smtp://{LOGIN}:{plain.port}")
    with mail_server(tls, authenticator=check_login, auth_require_tls=False) as wrapped:
        assert "A test is on its way" in tried(f"smtps://{LOGIN}:{wrapped.port}")
    monkeypatch.delenv("SSL_CERT_FILE")
    assert "certificate is not trusted" in tried(f"smtp+tls://{LOGIN}:{post.port}")
    assert [len(each.mails) for each in (post, plain, wrapped)] == [1, 0, 1]


def test_choices_that_cannot_work_are_refused_whole(cast, use_url):
    assert "Email is not set up here" in choose(cast.reviewer).text
    use_url("smtp://mail.invalid")
    for typed, cause in [
        ({"email": ""}, "needs an email address"),
        ({"email": "a@example.com, b@example.com"}, "one email address"),
        ({"email": "a@example.com\nBcc: b@example.com"}, "one email address"),
        ({"occasions": []}, "at least one thing"),
        ({"time_zone": "../Berlin"}, "no such time zone"),
    ]:
        refused = choose(cast.reviewer, **typed)
        assert (refused.status_code, cause in refused.text) == (422, True)
    assert (users.find("reviewer-1").email, Channel.objects.count()) == ("", 0)


def test_an_admin_sets_an_address_and_removing_it_turns_email_off(cast, make_item, post):
    def set_address(email):
        return fill(cast.admin.client(), "/users/reviewer-1/", {"email": email})().status_code

    choose(cast.reviewer)
    assigning.assign(cast.admin.actor, make_item().pk, "reviewer-1")
    assert (set_address("nonsense"), set_address("desk@example.com")) == (422, 303)
    assert set(post.after()) == {"desk"}

    set_address("")
    assert Channel.objects.get(way="email").removed_at
