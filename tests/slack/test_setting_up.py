"""Tokens, the set-up page, the workers' connections, and linking an account."""

import json
import re
from datetime import timedelta

import pytest
from django.core.exceptions import ImproperlyConfigured
from django.db.models import F

from inbox import slack_settings
from inbox.accounts import users
from reviewqueue.core.access import OPERATOR
from reviewqueue.models import AuditEvent, SlackLink
from reviewqueue.notifications import personal
from reviewqueue.slack import links
from tests.forms.pages import fill, words
from tests.rig.desk import eventually
from tests.slack.conftest import FIRST, SECOND, connected, link
from tests.slack.stand_in import TEAM, texts


def step(client, name):
    return fill(client, "/account/", {"step": name}, "/account/slack/")


def new_code(client):
    return re.search(r"/review-inbox (link \S+)<", step(client, "start")(follow=True).text)[1]


def test_a_link_needs_its_code_in_slack_and_then_a_confirmation_here(slack, cast):
    def command(member, text):
        return texts(slack.command(member, text)["blocks"])[0]

    mine, theirs = cast.reviewer.client(), cast.colleague.client()
    choose = fill(mine, "/account/", {"by_slack": "at_once"}, "/account/notifications/")
    assert "Link your Slack account first." in choose().text
    with connected(slack):
        assert "open your account page" in command(FIRST, "")
        assert "mistyped" in command(FIRST, "link reviewer-1")
        code = new_code(mine)
        assert "code of reviewer-1" in command(SECOND, code)
        assert "used or expired" in command(FIRST, code)
        assert not links.confirmed()
        of_another = step(mine, "confirm")
        step(mine, "unlink")()

        code = new_code(mine)
        SlackLink.objects.update(started_at=F("started_at") - timedelta(minutes=16))
        assert "used or expired" in command(FIRST, code)
        command(FIRST, f"`{new_code(mine).lower()}` ")
        assert "nothing was linked" in of_another(follow=True).text
        assert all(name in mine.get("/account/").text for name in (FIRST, TEAM, "Both are me"))
        step(mine, "confirm")()
        assert links.user_of(links.Member(TEAM, FIRST)) == cast.reviewer.user
        assert "is linked to reviewer-1" in command(FIRST, new_code(theirs))
    assert choose().status_code == 303

    users.reset(OPERATOR, cast.reviewer.user)

    assert not links.confirmed()
    assert personal.choices_of(cast.reviewer.user).paces["slack"] == "off"
    events = AuditEvent.objects.filter(kind__startswith="user.slack").order_by("sequence")
    assert [(each.kind, each.facts()["member"]) for each in events] == [
        ("user.slack_linked", FIRST),
        ("user.slack_unlinked", FIRST),
    ]


def test_the_set_up_page_tries_both_tokens_and_a_click_after_a_reconnection(slack, cast, settings):
    def test():
        return words(fill(cast.admin.client(), "/slack/")())

    manifest = json.loads(cast.admin.client().get("/slack/").context["manifest"])
    assert manifest["settings"]["socket_mode_enabled"]
    for name in ("SLACK_BOT_TOKEN", "SLACK_APP_TOKEN"):
        right = getattr(settings, name)
        setattr(settings, name, f"{right}-revoked")
        assert f"REVIEW_INBOX_{name}: Slack answered invalid_auth" in (page := test())
        assert right not in page
        setattr(settings, name, right)
    slack.scopes = "commands"
    assert "The app lacks chat:write" in test()
    slack.scopes = "commands,chat:write"
    link(cast.admin, FIRST)
    assert "Both tokens work, for the workspace Acme. Now press" in test()

    with connected(slack):
        [old] = slack.sockets
        old.send(json.dumps({"type": "disconnect", "reason": "refresh_requested"}))
        eventually(lambda: slack.sockets and old not in slack.sockets, "a new connection")
        slack.send("interactive", slack.click(slack.messages[0], "Test"))
        assert eventually(lambda: slack.private) == [
            (FIRST, "Your click reached a worker of Review Inbox.")
        ]


@pytest.mark.parametrize(
    ("given", "named"),
    [
        ({"BOT_TOKEN": "xoxb-secret"}, "Set both"),
        ({"BOT_TOKEN": "xapp-secret", "APP_TOKEN": "xoxb-secret"}, "starts with xoxb-"),
        ({"BOT_TOKEN": "xoxb-secret", "APP_TOKEN": "xapp-secret two"}, "starts with xapp-"),
        ({"API_URL": "http://slack.invalid/api/"}, "must be an https address"),
    ],
)
def test_a_wrong_setting_is_named_and_never_quoted(given, named, monkeypatch):
    for name, value in given.items():
        monkeypatch.setenv(f"REVIEW_INBOX_SLACK_{name}", value)

    with pytest.raises(ImproperlyConfigured, match=named) as refusal:
        slack_settings.read()

    assert "secret" not in str(refusal.value)
