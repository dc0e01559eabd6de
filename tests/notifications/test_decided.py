from datetime import timedelta

import pytest

from reviewqueue.core.access import OPERATOR
from reviewqueue.decisions import decide
from reviewqueue.delivery import recovery
from reviewqueue.inboxes import reasons
from reviewqueue.models import Notice
from reviewqueue.questions.model import Answer
from tests.examples.steps import ACCEPT, answer, edit
from tests.rig.policies import add_policy

pytestmark = pytest.mark.usefixtures("transactional_db")
HOLD = timedelta(seconds=60)


def told(receiver):
    return [item for each in receiver.got for item in each.json["data"]["items"]]


def test_a_channel_is_not_told_unless_it_asks(cast, make_item, add_channel, receiver):
    add_channel(receiver.url)

    answer(cast.reviewer, make_item(), ACCEPT)

    assert [each.occasion for each in Notice.objects.all()] == ["new"]


def test_it_is_told_once_after_the_last_approval(
    cast, inbox, make_item, add_channel, receiver, clock
):
    add_channel(receiver.url, occasions=["decided"])
    add_policy(inbox, approvals=2)
    reasons.save(OPERATOR, inbox, {"editing": ["Wrong amount"]})
    item = make_item()
    answer(cast.reviewer, item, edit(amount=4), reason_label="Wrong amount")
    clock.send_after(10)
    assert told(receiver) == []

    answer(cast.colleague, item, ACCEPT)
    clock.send_after(10)

    [entry] = told(receiver)
    assert entry["occasions"] == ["decided"]
    assert entry["decision"] == {
        "action": "answer",
        "verdict": "edited",
        "decided_by": ["reviewer-1", "reviewer-2"],
        "reason_label": "Wrong amount",
    }


def test_a_decision_that_is_undone_is_never_told(cast, make_item, add_channel, receiver, clock):
    add_channel(receiver.url, occasions=["decided"])
    item, actor = make_item(), cast.reviewer.actor
    undone = decide.decide(actor, item.pk, [Answer("accept")], None, HOLD)
    clock.send_after(50)
    recovery.withdraw(actor, item.pk, undone.pk)
    decide.decide(actor, item.pk, [Answer("ignore")], None, HOLD)
    clock.send_after(50)
    assert told(receiver) == []

    clock.send_after(20)

    assert [each["decision"]["verdict"] for each in told(receiver)] == ["refused"]
    assert not Notice.objects.exists()


def test_a_mail_says_who_did_what(cast, make_item, add_channel, mailbox, clock):
    add_channel(mailbox.url, occasions=["decided"])
    answer(cast.reviewer, make_item(), ACCEPT)
    decide.end_thread(cast.colleague.actor, make_item().pk, None)

    clock.send_after(10)

    [mail] = mailbox.mails
    text = mail.get_body(["plain"]).get_content()
    assert mail["Subject"] == "Payments: 2 decided"
    assert "Accepted by reviewer-1: pay" in text
    assert "Thread ended by reviewer-2: pay" in text
