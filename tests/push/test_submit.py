import json
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from reviewqueue.core.access import OPERATOR
from reviewqueue.decisions.decide import decide, end_thread
from reviewqueue.delivery import recovery
from reviewqueue.inboxes import actions
from reviewqueue.models import Item, PushedQuestion, PushedRun
from reviewqueue.privacy import erasure
from reviewqueue.push import rows
from reviewqueue.push.store import PushedQuestions
from reviewqueue.questions.model import Answer
from tests.push.agents import NO, QUESTION, YES, Agent, status_of
from tests.rig.cast import human_interrupt


def together(*jobs):
    start = threading.Barrier(len(jobs))

    def run(job):
        start.wait()
        try:
            return job()
        finally:
            connection.close()

    with ThreadPoolExecutor(len(jobs)) as pool:
        return list(pool.map(run, jobs))


def test_a_restarted_agent_finds_its_item_and_its_answer_by_asking_again(desk):
    names = {"key": "rebook/1 №", "thread_id": "176/1234 5675 ✈"}
    item = desk.agent.ask(**names, metadata={"node": "hold", "deep": {}, "long": "x" * 201})
    assert (json.loads(item.content.metadata.real()), item.content.node) == (
        {"node": "hold"},
        "hold",
    )
    assert desk.agent.answer(item) == {"id": item.pk, **names, "status": "open", "note": ""}

    desk.decide(item, YES)
    desk.deliver()

    final = {"status": "delivered", "resume": "yes", "decided_by": "reviewer-1"}
    assert desk.agent.answer(item) == {"id": item.pk, **names, "note": "", **final}
    again = desk.agent.post(**names, metadata={"attempt": 2})
    assert again.status_code == 200
    assert again.json().items() >= {"id": item.pk, "payload": QUESTION, **names, **final}.items()
    assert desk.agent.post(names["key"], thread_id="another").status_code == 409
    assert desk.agent.withdraw(item) == 409
    kinds = ["item.pushed", "decision.made", "delivery.sending", "delivery.delivered"]
    assert list(item.events.order_by("pk").values_list("kind", flat=True)) == kinds
    assert desk.agent.ask(**names, payload="And the next? (yes/no)").pk != item.pk
    assert status_of(item) == "delivered"


def test_an_agent_sees_nothing_of_an_answer_that_can_still_change(desk, cast):
    policy = {"name": "Two", "approvals": 2}
    assert cast.admin.api()("POST", "/inboxes/cargo/policies", policy).status_code == 201
    item = desk.agent.ask(payload=human_interrupt(args={"to": "first"}))
    edit = Answer("edit", args={"to": "proposed"})

    def seen():
        desk.visit()
        replies = [desk.agent.post(payload=human_interrupt(args={"to": "first"}))]
        paths = [f"{desk.agent.items}/{item.pk}", f"{desk.agent.items}/{item.pk}/answer"]
        replies += [desk.agent.call("GET", path) for path in paths]
        return ["proposed" in each.text or "resume" in each.json() for each in replies]

    def agree(hold):
        version = cast.colleague.api()("GET", f"/items/{item.pk}").json()["version"]
        decide(cast.colleague.actor, item.pk, [Answer("accept")], version, hold)

    decide(cast.reviewer.actor, item.pk, [edit], None)
    assert (status_of(item), seen()) == ("open", [False] * 3)
    agree(hold=timedelta(minutes=1))
    assert (status_of(item), seen()) == ("decided", [False] * 3)
    recovery.take_back(cast.colleague.actor, item.pk, item.deliveries.get().pk)
    agree(hold=timedelta())
    desk.deliver()
    assert seen() == [True] * 3


def test_a_decision_for_a_replaced_or_withdrawn_question_is_never_given_out(desk, monkeypatch):
    old = desk.agent.ask(thread_id="one")
    decision = desk.decide(old, YES)
    new = desk.agent.ask(payload="Release both? (yes/no)", thread_id="two")
    decision.refresh_from_db()
    assert (status_of(old), decision.outcome) == ("superseded", "not_sent")

    desk.decide(new, YES)
    hand_over = PushedQuestions.hand_over

    def overtaken(*arguments):
        assert desk.agent.withdraw(new) == 409
        desk.agent.ask(payload="Release none? (yes/no)", thread_id="two")
        return hand_over(*arguments)

    monkeypatch.setattr(PushedQuestions, "hand_over", overtaken)
    desk.deliver()
    last = desk.item("two")
    desk.decide(last, YES)
    assert [desk.agent.withdraw(last), desk.agent.withdraw(last)] == [204, 204]
    desk.deliver()

    for item in (old, new, last):
        answer = desk.agent.answer(item)
        assert (answer["status"], "resume" in answer) == ("superseded", False)
    assert "withdrawn" in desk.agent.answer(last)["note"]
    assert not PushedRun.objects.exists()
    assert last.events.get(kind="item.withdrawn").actor == "agent"


def test_a_question_that_was_taken_away_is_asked_afresh_until_its_key_has_an_answer(desk):
    five, six = "Pay 5? (yes/no)", "Pay 6? (yes/no)"
    first = desk.agent.ask(payload=five)
    desk.decide(first, YES)
    between = desk.agent.ask(payload=six)
    second = desk.agent.ask(payload=five)
    assert desk.agent.withdraw(second) == 204
    third = desk.agent.ask(payload=five)
    assert [status_of(each) for each in (first, between, second)] == ["superseded"] * 3
    desk.decide(third, NO)
    desk.deliver()

    # As an agent does that starts again from the top.
    replayed = [desk.agent.post(payload=each).json() for each in (six, five)]
    assert [(each["id"], each.get("resume")) for each in replayed] == [
        (between.pk, None),
        (third.pk, "no"),
    ]
    assert not desk.items("release")


def test_a_threads_questions_are_answered_apart_and_ended_together(desk, cast):
    first, second, third, fourth, held = (desk.agent.ask(key, thread_id="awb") for key in "abcdh")
    desk.agent.withdraw(held)
    desk.decide(second, NO)
    desk.deliver()
    desk.decide(first, YES)
    desk.deliver()
    end_thread(cast.reviewer.actor, third.pk, None)
    unseen = desk.agent.ask("e", thread_id="awb")
    # As if the clock had stepped: neither time may decide what the ending covers.
    rows.of_item(unseen).update(created_at=timezone.now() - timedelta(hours=1))
    for each in (fourth, held):
        rows.of_item(each).update(created_at=timezone.now() + timedelta(hours=1))
    desk.deliver()

    answers = [desk.agent.answer(each) for each in (first, second, third, fourth, unseen)]
    assert [(each["status"], each.get("resume")) for each in answers] == [
        ("delivered", "yes"),
        ("delivered", "no"),
        ("dismissed", None),
        ("dismissed", None),
        ("open", None),
    ]
    assert [desk.agent.post(key, thread_id="awb").status_code for key in "dh"] == [200, 200]
    actions.remove(OPERATOR, desk.inbox)
    assert (status_of(unseen), desk.agent.post("f").status_code) == ("superseded", 401)


def test_an_erased_question_is_not_asked_afresh_and_gives_no_answer(desk, cast):
    item = desk.agent.ask("passenger-7", thread_id="awb")
    desk.decide(item, YES)
    desk.deliver()
    erasure.erase(cast.admin.actor, item.pk)

    again = desk.agent.post("passenger-7", thread_id="awb")
    assert (again.status_code, again.json()["id"], "resume" in again.json()) == (
        200,
        item.pk,
        False,
    )
    assert desk.agent.call("GET", f"{desk.agent.items}/{item.pk}/answer").status_code == 410
    assert list(PushedQuestion.objects.values_list("key", "posed")) == [("", "")]


def test_what_cannot_be_stored_is_refused_by_name(desk):
    deep = json.loads("[" * 101 + "]" * 101)
    for body, words in [
        ({"key": ""}, "key must have"),
        ({"key": "k" * 1001}, "key must have"),
        ({"key": "a\0"}, "key holds a NUL"),
        ({"thread_id": "\ud800"}, "thread_id holds"),
        ({"thread_id": "t" * 201}, "thread_id must have"),
        ({"payload": deep}, "100 levels"),
        ({"callback_url": "https://agent.example.com"}, "callback_url"),
    ]:
        response = desk.agent.post(**body)
        assert (response.status_code, words in response.json()["detail"]) == (422, True), body
    assert not Item.objects.exists()

    odd = {"text": "a\0\ud800", "large": 2**70}
    assert desk.agent.post("k" * 1000, odd).json()["payload"] == odd
    first, again = (desk.agent.post("refund-ops@example.com", None).json() for _ in range(2))
    assert (first["id"], "@" in first["thread_id"]) == (again["id"], False)


@pytest.mark.django_db(transaction=True)
def test_racing_pushes_leave_one_open_item_for_each_key(desk):
    same = together(*[desk.agent.post] * 4)
    assert sorted(each.status_code for each in same) == [200, 200, 200, 201]
    assert len({each.json()["id"] for each in same}) == 1

    asks = [lambda n=n: desk.agent.ask(payload=f"{n}? (yes/no)", thread_id=n) for n in "abcd"]
    together(*asks)
    desk.sync()
    assert sorted(Item.objects.values_list("status", flat=True)) == ["open", *["superseded"] * 4]

    for key in "xyz":
        item = desk.agent.ask(key)
        desk.decide(item, YES)
        withdrawn, _ = together(lambda item=item: desk.agent.withdraw(item), desk.deliver)
        answer = desk.agent.answer(item)
        assert (withdrawn, answer["status"], answer.get("resume")) in [
            (204, "superseded", None),
            (409, "delivered", "yes"),
        ]
    other = Agent(desk.inbox, "agent-2")
    assert other.ask("x").pk != desk.agent.post("x").json()["id"]


def test_one_job_hands_an_answer_over_and_settles_it(desk, django_assert_max_num_queries):
    item = desk.agent.ask()
    desk.decide(item, YES)
    with django_assert_max_num_queries(63):
        desk.visit()
    assert desk.agent.answer(item)["resume"] == "yes"
