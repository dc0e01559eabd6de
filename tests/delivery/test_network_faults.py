"""Each fault at each step of a delivery, against the real server."""

from collections import Counter
from datetime import timedelta

import pytest
from django.utils import timezone

from reviewqueue.core.leases import Lease
from reviewqueue.decisions import decide as decisions
from reviewqueue.models import Delivery, Thread
from reviewqueue.sources import transport
from reviewqueue.worker import jobs
from tests.faults import proxy as faults
from tests.faults.proxy import FAULTS, LOST_REPLIES, LOST_REQUESTS, REFUSALS
from tests.faults.site import until

READS = {"the runs": ["runs"], "the state": ["state"], "the runs again": ["runs", "runs"]}


def fail_each_read(scene):
    for *before, step in READS.values():
        for name, fault in FAULTS.items():
            for earlier in before:
                scene.proxy.stage(earlier, faults.relay)
            scene.proxy.stage(step, fault)
            scene.visit()
            assert not scene.proxy.staged
            yield f"{name} at {step}"


def end_thread(scene):
    decisions.end_thread(scene.desk.cast.admin.actor, scene.item.pk, None)


def test_no_fault_in_the_check_lets_an_answer_out_or_closes_its_item(scene):
    scene.decide()
    for fault in fail_each_read(scene):
        assert (scene.delivery.state, scene.proxy.sends) == ("waiting", 0), fault
        assert scene.delivery.cause, fault
    scene.deliver()
    assert (scene.status, scene.answers) == ("delivered", ["yes"])
    assert "/moved" not in scene.proxy.paths


def test_no_fault_in_the_follow_up_sends_again_or_passes_for_an_outcome(scene):
    scene.decide()
    scene.visit()
    assert scene.answers == ["yes"]
    for fault in fail_each_read(scene):
        assert scene.delivery.state == "sent", fault
    for name, fault in FAULTS.items():
        scene.proxy.choose = lambda each, f=fault: f if each.step == "history" else faults.relay
        scene.visit()
        assert scene.delivery.state == "sent", name
    scene.proxy.choose = lambda each: faults.relay
    scene.deliver()
    assert (scene.status, scene.proxy.sends) == ("delivered", 1)


@pytest.mark.parametrize(
    ("decide", "status", "answers"),
    [(lambda scene: scene.decide(), "delivered", ["yes"]), (end_thread, "dismissed", [])],
    ids=["answer", "end thread"],
)
class TestTheRequestItself:
    def test_a_refusal_waits_with_its_cause_and_is_tried_again(
        self, scene, decide, status, answers
    ):
        decide(scene)
        for name, fault in REFUSALS.items():
            scene.proxy.stage("send", fault)
            scene.visit()
            assert scene.delivery.state == "waiting", name
            assert name[-3:] in scene.delivery.cause
        scene.deliver()
        assert (scene.status, scene.answers) == (status, answers)
        assert not scene.agent.state(scene.thread)["next"]

    @pytest.mark.parametrize("fault", LOST_REPLIES)
    def test_a_lost_reply_is_adopted_and_not_sent_again(
        self, scene, fault, decide, status, answers
    ):
        decide(scene)
        scene.proxy.stage("send", LOST_REPLIES[fault])
        scene.deliver()
        assert (scene.status, scene.answers, scene.proxy.sends) == (status, answers, 1)

    @pytest.mark.parametrize("fault", LOST_REQUESTS)
    def test_a_lost_request_ends_unknown_and_only_a_person_sends_it_again(
        self, scene, fault, decide, status, answers
    ):
        decide(scene)
        scene.lose(LOST_REQUESTS[fault])
        scene.visit()
        assert (scene.status, scene.answers, scene.proxy.sends) == ("unknown", [], 1)

        scene.remedy("send_again", by=scene.desk.cast.admin)
        scene.deliver()
        assert (scene.status, scene.answers) == (status, answers)

    def test_a_late_arrival_is_adopted(self, scene, decide, status, answers):
        decide(scene)
        scene.lose(late := faults.Late())
        assert late.arrive() == 200
        assert scene.answers == answers
        scene.desk.sync()
        scene.visit()
        assert (scene.status, scene.proxy.sends) == (status, 1)
        assert scene.delivery.decision.outcome == "delivered"


def test_a_reply_that_takes_too_long_is_not_a_reason_to_send_again(scene, monkeypatch):
    scene.decide()
    scene.proxy.stage("send", gate := faults.Gate())
    with monkeypatch.context() as patch:
        # Only from the last read on, so that a slow machine cannot time out an earlier one.
        hurry = faults.first(lambda: patch.setattr(transport, "MAX_REPLY_SECONDS", 0.5))
        scene.proxy.staged[:0] = [("runs", faults.relay), ("runs", hurry)]
        scene.visit()
    scene.visit()
    assert scene.delivery.state == "sending"
    gate.open()
    until(lambda: scene.answers, "the slow request to arrive")
    scene.deliver()
    assert (scene.status, scene.answers, scene.proxy.sends) == ("delivered", ["yes"], 1)


def test_unknown_takes_thirty_seconds_of_a_reachable_server(scene):
    scene.decide()
    scene.proxy.stage("send", faults.drop_request)
    scene.visit()
    scene.visit()
    scene.proxy.go_down()
    scene.let_pass(3600)
    scene.visit()
    scene.proxy.come_back()
    scene.visit()
    assert scene.delivery.state == "sending"
    assert timezone.now() - scene.delivery.missing_since < timedelta(seconds=3600)

    scene.let_pass(30)
    scene.visit()
    assert (scene.status, scene.proxy.sends) == ("unknown", 1)
    assert "no trace" in scene.item.note
    assert scene.delivery.decision.unread_outcome


@pytest.mark.parametrize("step", ["runs", "send"])
def test_retry_after_is_honoured(scene, step):
    scene.decide()
    scene.proxy.stage(step, faults.answer(429, retry_after=600))
    before = timezone.now()
    scene.visit()
    assert scene.delivery.due_at >= before + timedelta(seconds=600)
    assert list(jobs.claim_deliveries(Counter())) == []

    # Nor by a worker that saw it due a moment before the first one was told to wait.
    lease = Lease.take(Thread.objects.all(), scene.item.thread_id)
    jobs.SourceJob(lease, scene.item.inbox_id).run(scene.desk.connections)
    assert (scene.delivery.state, scene.answers) == ("waiting", [])


def test_an_answer_made_while_the_deployment_is_down_waits_and_goes_out_later(scene):
    scene.proxy.go_down()
    scene.decide()
    for _ in range(20):
        scene.visit()
    shown = scene.desk.cast.reviewer.api()("GET", f"/items/{scene.item.pk}").json()
    assert (shown["status"], shown["delivery"]["state"]) == ("decided", "waiting")
    assert "unreachable" in shown["delivery"]["cause"]
    assert Delivery.objects.get().due_at <= timezone.now() + timedelta(seconds=30)

    scene.proxy.come_back()
    scene.deliver()
    assert (scene.status, scene.answers) == ("delivered", ["yes"])


def test_a_request_that_the_server_rejects_fails_with_its_words(scene):
    scene.decide()
    scene.proxy.stage("send", faults.answer(422, b'{"detail": "No such field."}'))
    scene.deliver()
    assert (scene.status, scene.answers) == ("failed", [])
    assert "No such field." in scene.item.note
