"""From a click in Slack to a decision, or to none."""

import threading
from datetime import timedelta

import pytest
from django.utils import timezone

from inbox.accounts import users
from inbox.accounts.models import Identity
from inbox.backup import post_restore
from reviewqueue import audit
from reviewqueue.core.access import OPERATOR, Actor
from reviewqueue.core.transactions import write_transaction
from reviewqueue.decisions import decide
from reviewqueue.delivery import recovery
from reviewqueue.inboxes import actions, members
from reviewqueue.lib.errors import Forbidden
from reviewqueue.models import Decision, ItemContent
from reviewqueue.questions.model import Answer
from reviewqueue.slack import clicks, envelopes
from tests.effects.conftest import PAYMENT, Pushed
from tests.policies.answering import ACCEPT, answer, edit, on_its_way, outcomes
from tests.rig.desk import eventually
from tests.rig.policies import add_policy
from tests.slack.conftest import FIRST, SECOND, SITE, link, send_all

LINK_ONLY = ["Open in the inbox"]


def test_a_double_click_on_two_workers_decides_once_and_the_message_follows(
    slack, told, press, cast
):
    pushed = Pushed(cast)
    actions.change(OPERATOR, pushed.item.inbox, actions.Settings(decide_in_slack=True))
    item, message = told(item=pushed.item)
    assert list(message.buttons) == ["Approve", "Edit in the inbox", "Reject…", *LINK_ONLY]
    assert message.buttons["Edit in the inbox"]["url"] == f"{SITE}/items/{item.pk}/"
    assert press(slack.click(message, "Edit in the inbox")) == ""
    assert outcomes(item) == []

    said = press(slack.click(message, "Approve"), slack.click(message, "Approve"))

    assert said == clicks.USED or said.startswith("You have already decided")
    assert on_its_way(item) == {"decisions": [{"type": "approve"}]}
    assert [(each.actor, each.via) for each in item.decisions.all()] == [("reviewer-1", "slack")]
    assert " in Slack" in cast.auditor.client().get(f"/items/{item.pk}/story/").text
    send_all()
    assert "reviewer-1 in Slack: Approve" in message.words
    assert list(message.buttons) == LINK_ONLY

    pushed.desk.deliver()
    send_all()
    assert message.words[-1] == "Decided, and delivered to the agent."
    pushed.report({"effect": "ran"})
    send_all()
    assert message.words[-1] == "What the agent did: Ran"
    assert len(slack.messages) == 1


def test_a_replayed_click_decides_nothing_even_once_the_item_is_open_again(
    slack, told, press, cast
):
    item, message = told()
    click = slack.click(message, "Accept")
    assert press(click) == ""
    recovery.take_back(cast.reviewer.actor, item.pk, item.deliveries.get().pk)
    item.refresh_from_db()
    assert item.status == "open"

    assert press(click) == clicks.USED

    assert outcomes(item) == [("reviewer-1", "not_sent")]
    send_all()
    assert "An earlier answer was not sent, so it is open again." in message.words
    assert press(slack.click(message, "Accept")) == ""
    assert on_its_way(item) == [
        {"type": "accept", "args": {"action": "pay", "args": {"amount": 5}}}
    ]


def test_a_restored_backup_takes_no_click_that_the_original_may_have_used(slack, told, press):
    item, message = told()

    post_restore.make_safe(timezone.now())

    assert press(slack.click(message, "Accept")) == clicks.USED
    assert outcomes(item) == []


def test_a_message_never_approves_values_other_than_its_own(slack, told, press, cast, inbox):
    add_policy(inbox, approvals=2)
    item, first = told()
    stale = slack.click(first, "Accept")
    answer(cast.colleague, item, edit(amount=5000))

    assert "has changed since you saw it" in press(stale)

    assert outcomes(item) == [("reviewer-2", "collecting")]
    send_all()
    assert list(first.buttons) == LINK_ONLY
    [_, second] = slack.to(FIRST)
    assert second.words[second.words.index("amount") + 1] == "5000"
    assert any(words.startswith("reviewer-2 has edited this") for words in second.words)
    assert press(slack.click(second, "Accept")) == ""
    assert on_its_way(item)[0]["args"]["args"] == {"amount": 5000}


def test_a_reply_and_a_reason_are_typed_in_a_dialog(slack, told, press, cast, inbox):
    add_policy(inbox, require_reason=True)
    item, message = told()
    assert press(slack.click(message, "Respond…")) == ""
    assert slack.submit(FIRST, "  ")["errors"] == {"text": "Type something first."}
    assert slack.submit(FIRST, "Pay <half> & *ask* :x:") is None
    assert on_its_way(item) == [{"type": "response", "args": "Pay <half> & *ask* :x:"}]
    assert slack.submit(FIRST, "Again")["errors"] == {"text": clicks.USED}

    item, message = told()
    press(slack.click(message, "Ignore…"))
    assert slack.submit(FIRST, None)["response_action"] == "errors"
    assert slack.submit(FIRST, "Not ours") is None
    assert item.decisions.get().content.read()["reason"] == "Not ours"

    item, message = told(PAYMENT | {"action_requests": PAYMENT["action_requests"] * 2})
    assert list(message.buttons) == ["Approve all 2", "Refuse all 2…", *LINK_ONLY]
    press(slack.click(message, "Refuse all 2…"))
    assert slack.submit(FIRST, "Twice") is None
    assert on_its_way(item) == {"decisions": [{"type": "reject", "message": "Twice"}] * 2}

    item, message = told()
    press(slack.click(message, "Respond…"))
    answer(cast.colleague, item, ACCEPT)
    assert "reviewer-2 has already decided" in slack.submit(FIRST, "Late")["errors"]["text"]
    send_all()
    assert "reviewer-2: Accept" in message.words


def test_only_its_own_linked_and_trusted_reader_can_click(slack, told, press, cast, inbox):
    link(cast.colleague, SECOND)
    item, message = told()
    assert "Sign in" in press(slack.click(message, "Accept", "U0STRANGER"))
    assert "Sign in" in press(slack.click(message, "Accept", team="T0ELSEWHERE"))
    assert press(slack.click(message, "Accept", SECOND)) == clicks.USED

    identity = Identity.objects.create(user=cast.reviewer.user, issuer="sso", subject="1")
    lapsed = slack.click(message, "Accept")
    assert "Sign in to Review Inbox again" in press(lapsed)
    send_all()
    assert list(message.buttons) == LINK_ONLY
    identity.trusted_until = timezone.now() + timedelta(hours=1)
    identity.save()
    with write_transaction():
        audit.record("user.signed_in", cast.reviewer.actor, user="reviewer-1")
    assert press(lapsed) == clicks.USED
    send_all()

    click = slack.click(message, "Accept")
    members.remove(OPERATOR, inbox, "reviewer-1")
    assert "you are not a member" in press(click)
    send_all()
    assert message.words == ["This item is no longer shown here."]
    members.add(OPERATOR, inbox, "reviewer-1")
    send_all()

    click = slack.click(message, "Accept")
    users.change(OPERATOR, cast.reviewer.user, active=False)
    users.change(OPERATOR, cast.reviewer.user, active=True)
    assert "link this Slack account" in press(click)
    assert outcomes(item) == []


def test_what_forbids_slack_after_the_message_was_sent_stops_its_click(
    slack, told, press, cast, inbox
):
    def warn(item):
        ItemContent.objects.filter(item=item).update(warnings='["It may run twice."]')

    def switch(on):
        return cast.admin.api()("PATCH", "/inboxes/payments", {"decide_in_slack": on})

    for forbid, why in [
        (warn, "a warning"),
        (lambda _: switch(False), "is off for this inbox"),
        (lambda _: add_policy(inbox, slack=False), "A policy forbids"),
    ]:
        assert switch(True).json()["decide_in_slack"] is True
        item, message = told()
        click = slack.click(message, "Accept")
        forbid(item)

        assert why in press(click)

        send_all()
        assert why in message.words[-1]
        assert list(message.buttons) == LINK_ONLY
        assert "amount" not in message.words
        with pytest.raises(Forbidden):
            decide.decide(Actor.of(cast.reviewer.user, "slack"), item.pk, [Answer("accept")], None)
    assert not Decision.objects.exists()


def test_everything_is_acknowledged_while_deciding_is_held_up(slack, told, press, monkeypatch):
    (first, message), (second, other) = told(), told()
    press(slack.click(other, "Respond…"))
    go_on, decide_on = threading.Event(), decide.decide_on

    def held(*arguments, **options):
        go_on.wait(60)
        return decide_on(*arguments, **options)

    monkeypatch.setattr(decide, "decide_on", held)
    monkeypatch.setattr(envelopes, "PATIENCE_SECONDS", 0.05)
    try:
        assert slack.send("interactive", slack.click(message, "Accept")) is None
        assert slack.submit(FIRST, "Halve it")["errors"] == {"text": envelopes.SLOW}
        for unreadable in ({"type": "view_submission", "view": 5}, {"type": "shortcut"}):
            assert slack.send("interactive", unreadable) is None
        assert not Decision.objects.exists()
    finally:
        go_on.set()

    eventually(lambda: first.decisions.exists() and second.decisions.exists())
