import json
import socket
from datetime import timedelta

import pytest
from django.db import DatabaseError, connection
from django.utils import timezone
from standardwebhooks import Webhook, WebhookVerificationError

from reviewqueue.core import secrets
from reviewqueue.core.access import ItemAccess
from reviewqueue.decisions.decide import end_thread
from reviewqueue.delivery import recovery
from reviewqueue.models import Item, Thread
from reviewqueue.push.store import PushedQuestions
from reviewqueue.queue import health
from reviewqueue.sources import push
from tests.policies.answering import ACCEPT, answer, edit
from tests.push.agents import NO, YES, open_push_desk, status_of
from tests.rig.cast import human_interrupt
from tests.rig.desk import eventually
from tests.rig.policies import add_policy


def verified(secret, message):
    return Webhook(secret).verify(message.body, message.headers)


def remedies(cast, item):
    item.refresh_from_db()
    return recovery.options(
        ItemAccess.load(cast.admin.actor, item.pk), item.deliveries.latest("pk")
    )


def test_a_callback_is_retried_under_one_id_until_it_is_confirmed(cast, receiver, monkeypatch):
    url = f"{receiver.url}/resume/?tenant=a%20b"
    desk = open_push_desk(cast, callback_url=url, headers={"Authorization": "Bearer agent"})
    item = desk.agent.ask("rebook", thread_id="176/1 ✈")
    decision = desk.decide(item, YES)
    receiver.replies, waits = [503, 404, None, 307], []

    for _ in range(4):
        desk.visit()
        waits.append(item.deliveries.get().due_at - item.deliveries.get().sent_at)
        assert "resume" not in desk.agent.answer(item)
        # The first attempt may have been acted on.
        assert (remedies(cast, item), desk.agent.withdraw(item)) == ([], 409)
    assert all(wait >= timedelta(seconds=2**number) for number, wait in enumerate(waits))
    assert "redirect" in health.troubles([desk.inbox])[desk.inbox.pk].cause
    newer = cast.admin.api()("POST", "/inboxes/cargo/signing-secret").json()["signing_secret"]
    desk.deliver()

    data = {"id": item.pk, "key": "rebook", "thread_id": "176/1 ✈"}
    data |= {"resume": "yes", "decided_by": "reviewer-1"}
    body = {"type": "item.decided", "timestamp": decision.created_at.isoformat(), "data": data}
    assert [verified(desk.secret, each) for each in receiver.received] == [body] * 5
    assert verified(newer, receiver.received[-1]) == body
    sent = {
        (m.path, m.headers["webhook-id"], m.headers["authorization"]) for m in receiver.received
    }
    assert sent == {("/resume/?tenant=a%20b", f"msg_{decision.marker.hex}", "Bearer agent")}
    assert desk.agent.answer(item)["resume"] == "yes"

    monkeypatch.setattr(secrets, "OVERLAP_SECONDS", -1)
    cast.admin.api()("POST", "/inboxes/cargo/signing-secret")
    desk.decide(desk.agent.ask("later"), YES)
    desk.deliver()
    with pytest.raises(WebhookVerificationError):
        verified(newer, receiver.received[-1])


def test_each_answer_has_its_own_message_and_its_own_fate(cast, receiver, monkeypatch):
    desk = open_push_desk(cast, callback_url=receiver.url)
    refused, taken, replaced, endless = (desk.agent.ask(key, thread_id="awb") for key in "abcd")
    receiver.replies = [410, 200]
    desk.decide(refused, YES)
    desk.decide(taken, NO)
    desk.deliver()
    assert (status_of(refused), status_of(taken)) == ("failed", "delivered")

    receiver.replies = [500]
    desk.decide(replaced, YES)
    desk.visit()
    desk.agent.ask("c", "Something else? (yes/no)", thread_id="awb")
    desk.deliver()
    assert status_of(replaced) == "unknown"

    monkeypatch.setattr(push, "MOST_ATTEMPTS", 2)
    receiver.replies = [500, 401]
    desk.decide(endless, YES)
    desk.deliver()
    assert (status_of(endless), "tried 2 times" in endless.note) == ("unknown", True)
    assert [json.loads(each.body)["data"]["key"] for each in receiver.received] == list("abcdd")


def test_a_receiver_that_does_not_deduplicate_is_never_sent_an_answer_twice(cast, receiver):
    body = "{'order': payload[0].action_request.args.order, 'go': verdict == 'accepted'}"
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        away = f"http://127.0.0.1:{closed.getsockname()[1]}"
        desk = open_push_desk(cast, callback_url=away, callback_body=body)
        item = desk.agent.ask(payload=human_interrupt(args={"order": 2**53 + 1}))
        desk.decide(item, {"choice": "accept"})
        desk.visit()
    assert remedies(cast, item) == ["take_back"]  # Nothing left, so it is simply tried again.

    cast.admin.api()("PATCH", "/inboxes/cargo", {"callback_url": receiver.url})
    for count, (reply, status) in enumerate(
        [(500, "unknown"), (None, "unknown"), (302, "unknown"), (400, "failed")], 1
    ):
        receiver.replies = [reply]
        desk.deliver()
        desk.visit()
        assert (status_of(item), len(receiver.received)) == (status, count)
        offered = cast.admin.client().get("/send-again/").text
        is_in_doubt = status == "unknown"
        assert ("could act twice" in offered, " checked>" in offered) == (
            is_in_doubt,
            not is_in_doubt,
        )
        recovery.send_again(cast.admin.actor, item.pk, item.deliveries.latest("pk").pk)
    receiver.replies = [429]
    desk.deliver()

    assert status_of(item) == "delivered"
    assert verified(desk.secret, receiver.received[-1]) == {"order": 2**53 + 1, "go": True}
    assert len({each.headers["webhook-id"] for each in receiver.received}) == 1


@pytest.mark.parametrize(
    ("deduplicates", "sent", "status"), [(True, 2, "delivered"), (False, 1, "unknown")]
)
def test_after_a_crash_in_mid_callback_only_a_receiver_that_deduplicates_is_called_again(
    cast, receiver, monkeypatch, deduplicates, sent, status
):
    desk = open_push_desk(cast, callback_url=receiver.url, callback_deduplicates=deduplicates)
    item = desk.agent.ask()
    desk.decide(item, YES)

    def crash(*arguments):
        raise DatabaseError

    with monkeypatch.context() as patch:
        patch.setattr(PushedQuestions, "answered", crash)
        with pytest.raises(DatabaseError):
            desk.visit()
    Thread.objects.update(leased_until=timezone.now())
    monkeypatch.setattr("reviewqueue.delivery.tracking.PATIENCE", timedelta())
    desk.deliver()

    assert (status_of(item), len(receiver.received)) == (status, sent)


@pytest.mark.django_db(transaction=True)
def test_a_receiver_can_ask_its_next_question_before_it_replies(cast, receiver, worker):
    desk = open_push_desk(cast, callback_url=receiver.url)
    first, asked = desk.agent.ask(), []

    def ask_next():
        asked.append(desk.agent.ask(payload="And the next? (yes/no)"))
        connection.close()
        return 200

    receiver.replies = [500, ask_next]
    desk.decide(first, YES)
    eventually(lambda: status_of(first) == "delivered")

    assert desk.items("release") == asked
    assert desk.agent.answer(first)["resume"] == "yes"


def test_an_ending_is_announced_and_holds_nothing_to_resume_with(cast, receiver):
    desk = open_push_desk(cast, callback_url=receiver.url)
    item, sibling = (desk.agent.ask(key, thread_id="awb") for key in "ab")
    receiver.replies = [500]
    end_thread(cast.reviewer.actor, item.pk, None)
    desk.deliver()

    first, second = (verified(desk.secret, each) for each in receiver.received)
    assert (first, first["type"]) == (second, "item.dismissed")
    assert first["data"] == {
        "id": item.pk,
        "key": "a",
        "thread_id": "awb",
        "also_ended": [{"id": sibling.pk, "key": "b"}],
        "decided_by": "reviewer-1",
    }
    assert (status_of(item), status_of(sibling)) == ("dismissed", "dismissed")

    cast.admin.api()("PATCH", "/inboxes/cargo", {"callback_body": "{'go': true}"})
    assert not ItemAccess.load(cast.reviewer.actor, Item.objects.latest("pk").pk).may_end_thread
    unannounced = desk.agent.ask("c")
    end_thread(cast.admin.actor, unannounced.pk, None)
    desk.deliver()
    assert (desk.agent.answer(unannounced)["status"], len(receiver.received)) == ("dismissed", 2)


def test_an_edit_that_a_second_person_accepts_reaches_the_agent_as_edited(cast, receiver):
    desk = open_push_desk(cast, callback_url=receiver.url, callback_body="{'verdict': verdict}")
    add_policy(desk.inbox, approvals=2)
    item = desk.agent.ask(payload=human_interrupt(args={"amount": 800}))
    answer(cast.colleague, item, edit(amount=750))
    answer(cast.reviewer, item, ACCEPT)

    desk.deliver()

    assert [json.loads(each.body) for each in receiver.received] == [{"verdict": "edited"}]
