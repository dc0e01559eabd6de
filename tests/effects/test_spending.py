"""An approval is good for one call."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import connection
from django.db.models import F

from inbox.backup import post_restore
from reviewqueue.delivery import recovery
from reviewqueue.models import Decision, Delivery, Item, PushedQuestion
from reviewqueue.privacy import erasure
from reviewqueue.push import spending
from tests.effects.conftest import PAYMENT, Pushed
from tests.effects.steps import APPROVE, REJECT, shown
from tests.push.agents import Agent
from tests.rig.policies import add_policy, wait


@pytest.fixture
def call(cast):
    return Pushed(cast, once=True)


def again(call):
    return call.agent.post("pay", PAYMENT, once=True).json()


def age(minutes):
    PushedQuestion.objects.update(closed_at=F("closed_at") - timedelta(minutes=minutes))


def story(call):
    return call.desk.cast.admin.api()("GET", f"/items/{call.item.pk}/story").text


@pytest.mark.parametrize("once", [True, False])
def test_only_the_first_nonce_spends_an_approval(cast, once):
    call = Pushed(cast, once=once)
    assert call.spend("early").status_code == 409
    call.answer(APPROVE)

    assert [call.spend(nonce).status_code for nonce in "aaba"] == [200, 200, 409, 200]
    age(61)
    assert call.spend("a").status_code == 200
    assert [each.actor for each in call.item.events.filter(kind="item.spent")] == ["agent"]
    assert (again(call)["id"] == call.item.pk) is not once


def test_of_many_calls_at_once_one_gets_the_approval(transactional_db, call):
    def spend(nonce):
        try:
            return call.spend(nonce).status_code
        finally:
            connection.close()

    call.answer(APPROVE)
    with ThreadPoolExecutor(6) as calls:
        assert sorted(calls.map(spend, "abcdef")) == [200] + [409] * 5


def test_what_cannot_be_spent_says_why(call, cast):
    call.answer(REJECT)
    stranger = Agent(call.desk.inbox, "other")

    assert "was refused" in call.spend("a").json()["detail"]
    assert call.spend("").status_code == 422
    assert stranger.call("POST", f"/items/{call.item.pk}/spend", {"nonce": "a"}).status_code == 404
    erasure.erase(cast.admin.actor, call.item.pk)
    assert call.spend("a").status_code == 410
    assert again(call)["status"] == "open"


@pytest.mark.parametrize(("answer", "effect"), [(APPROVE, "ran"), (REJECT, "not_run")])
def test_a_retry_joins_the_item_until_its_answer_is_used(call, answer, effect):
    assert again(call)["id"] == call.item.pk
    call.answer(answer)
    age(59)
    assert again(call)["id"] == call.item.pk

    call.report(effect)

    assert [again(call)[name] for name in ("status", "repeated")] == ["open", False]
    assert call.spend("a").status_code == 409


def test_an_unspent_approval_expires_on_the_record(call, cast):
    call.answer(APPROVE)
    spending.expire_due()
    assert call.stored().note.real() == ""
    age(61)

    assert "has expired" in call.spend("a").json()["detail"]
    assert [again(call)[name] for name in ("status", "repeated")] == ["open", False]
    spending.expire_due()
    spending.expire_due()
    assert call.item.events.filter(kind="item.expired").count() == 1
    assert "has expired" in shown(cast, call.item)["note"]
    assert "expired before the agent used it" in story(call)
    assert "within 60 minutes" in story(call)


def test_without_an_effect_the_tool_may_have_run_and_the_next_call_is_a_repeat(call, cast):
    call.answer(APPROVE).spend("a")
    call.report(None)
    add_policy(call.desk.inbox, "All", actions=["pay"], automatic={"verdict": "approve"})
    repeat = again(call)
    wait(hours=0)
    pages = [
        cast.reviewer.client().get(f"/items/{pk}/").text for pk in (call.item.pk, repeat["id"])
    ]

    assert all("may have run" in each for each in [story(call), *pages, *repeat["warnings"]])
    assert "thread was restarted" not in pages[1]
    assert (repeat["repeated"], Decision.objects.count()) == (True, 1)

    call.desk.decide(Item.objects.get(pk=repeat["id"]), REJECT)
    call.desk.deliver()
    call.agent.call("POST", f"/items/{repeat['id']}/effects", {"effects": ["not_run"]})
    third = again(call)
    assert f"repeat of item {call.item.pk}." in third["warnings"][0]

    call.report("ran")
    call.agent.withdraw(Item.objects.get(pk=third["id"]))
    assert "may have run" not in story(call) + shown(cast, call.item)["note"]
    assert again(call)["repeated"] is False


@pytest.mark.parametrize("once", [True, False])
@pytest.mark.parametrize("on_its_way", [False, True])
def test_a_restore_voids_an_unspent_approval(cast, once, on_its_way):
    call = Pushed(cast, once=once)
    call.desk.decide(call.item, APPROVE)
    if on_its_way:
        Delivery.objects.update(state="sending")
        post_restore.make_safe(None)
        Delivery.objects.update(state="waiting")
        call.desk.deliver()
    else:
        call.desk.deliver()
        post_restore.make_safe(None)

    assert "backup has been restored" in call.spend("a").json()["detail"]
    assert ("voided the approval" in story(call)) is once
    assert again(call)["repeated"] is once


@pytest.mark.parametrize(
    ("state", "once"), [("waiting", True), ("waiting", False), ("unknown", True), ("failed", True)]
)
def test_sending_a_held_approval_again_does_not_make_it_spendable(cast, once, state):
    """The original may have delivered it, and seen it spent, after the backup."""
    call = Pushed(cast, once=once)
    call.desk.decide(call.item, APPROVE)
    if state != "waiting":
        Delivery.objects.update(state=state)
        Item.objects.update(status=state)
    post_restore.make_safe(None)
    recovery.send_again(cast.admin.actor, call.item.pk, call.item.deliveries.get().pk)
    call.desk.deliver()

    assert call.stored().status == "delivered"
    assert "backup has been restored" in call.spend("a").json().get("detail", "")
    assert again(call)["repeated"] is once


def test_a_call_that_is_asked_in_other_words_ends_its_earlier_approval(call):
    call.answer(APPROVE)

    reworded = call.agent.ask("pay", PAYMENT | {"Note": "Reworded."}, once=True)

    assert "asked again" in call.spend("a").json().get("detail", "")
    assert again(call)["id"] not in (call.item.pk, reworded.pk)
    assert "expired before the agent used it" in story(call)
