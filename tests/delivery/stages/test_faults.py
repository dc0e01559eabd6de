"""A write and its run under faults and races. The key appends, so a repeat would show."""

from datetime import timedelta

import pytest
from django.db.models import F

from reviewqueue.core.access import OPERATOR, ItemAccess
from reviewqueue.delivery import recovery
from reviewqueue.delivery.job import DeliveryJob
from reviewqueue.inboxes import workflow
from reviewqueue.models import Delivery
from tests.delivery.stages.stages import stage
from tests.faults import proxy as faults

ONCE = [["approved"]]


class Killed(BaseException):
    pass


def test_a_write_whose_reply_is_lost_is_found_and_so_is_its_run(open_wait):
    wait = open_wait(then="run")
    wait.proxy.stage("send", faults.drop_reply)
    wait.proxy.stage("send", faults.drop_reply)
    wait.answer()
    assert (wait.statuses(), wait.acted_on, wait.proxy.sends) == (["delivered"], ONCE, 2)


def test_a_write_with_no_trace_is_never_repeated_and_is_adopted_if_it_comes_late(open_wait):
    wait, late = open_wait(then="run"), faults.Late()
    wait.proxy.stage("send", late)
    wait.decide()
    wait.desk.visit()
    wait.visit_until_unknown()
    assert (wait.proxy.sends, wait.state["log"]) == (1, [])
    late.arrive()
    assert wait.statuses() == ["unknown"]
    wait.remedy("send_again")
    wait.desk.deliver()
    assert (wait.statuses(), wait.acted_on, wait.proxy.sends) == (["delivered"], ONCE, 2)


def test_another_client_s_write_does_not_pass_for_ours(open_wait):
    wait = open_wait(then="run")
    for theirs in ({"log": ["theirs"]}, {"log": ["approved"], "amount": 9000}):
        wait.proxy.stage("send", faults.drop_request)
        wait.decide()
        wait.desk.visit()
        wait.write(**theirs)
        wait.visit_until_unknown()
        assert wait.acted_on == []
        wait.start()


def test_a_run_that_is_refused_or_lost_never_repeats_the_write(open_wait):
    wait = open_wait(then="run")
    for fault in (faults.relay, faults.answer(429), faults.drop_request):
        wait.proxy.stage("send", fault)
    wait.decide()
    for _ in range(3):
        wait.desk.visit()
    item = wait.item
    assert (
        recovery.options(
            ItemAccess.load(wait.desk.cast.admin.actor, item.pk), item.deliveries.get()
        )
        == []
    )
    wait.desk.visit()
    wait.visit_until_unknown()
    assert "The answer is in the state" in wait.item.note
    wait.remedy("send_again")
    wait.desk.deliver()
    assert (wait.statuses(), wait.acted_on) == (["delivered"], ONCE)


def test_a_worker_that_dies_after_each_request_neither_loses_nor_doubles_the_run(
    open_wait, monkeypatch
):
    def die(*arguments, **named):
        raise Killed

    wait = open_wait(then="run")
    wait.decide()
    monkeypatch.setattr(DeliveryJob, "_note_result", die)
    for visits_before in (0, 1):
        for _ in range(visits_before):
            wait.desk.visit()
        with pytest.raises(Killed):
            wait.desk.visit()
        wait.desk.inbox.threads.update(lease=None, leased_until=None)
    wait.desk.deliver()
    assert (wait.statuses(), wait.acted_on, wait.proxy.sends) == (["delivered"], ONCE, 2)


def test_no_run_starts_from_a_state_that_the_reviewer_did_not_see(open_wait):
    wait = open_wait(then="run")

    def rewrite():
        wait.write(amount=9000)

    def rewrite_afterwards(exchange):
        reply = exchange.forward()
        rewrite()
        exchange.reply(*reply)

    for fault in (faults.first(rewrite), rewrite_afterwards):
        wait.proxy.stage("send", fault)
        wait.answer()
        assert (wait.statuses(), wait.acted_on) == (["unknown"], [])
        assert wait.item.deliveries.get().raced
        wait.start()

    wait.proxy.stage("send", faults.relay)
    wait.proxy.stage("send", faults.first(rewrite))  # Too late to stop, but it is reported.
    wait.answer()
    assert (wait.statuses(), wait.item.deliveries.get().raced) == (["unknown"], True)


def test_a_run_by_another_client_after_the_write_is_not_doubled(open_wait):
    wait = open_wait(then="run")
    wait.decide()
    wait.desk.visit()
    wait.run()
    wait.desk.deliver()
    assert (wait.statuses(), wait.acted_on, wait.proxy.sends) == (["delivered"], ONCE, 1)


def test_an_answer_to_the_next_stage_is_not_lost_in_the_run_that_is_still_owed(open_wait):
    wait = open_wait()
    moves_on = [{"id": "approve", "label": "Approve", "reply": "'SECOND'"}]
    stages = [stage(write="stage", then="run", choices=moves_on), stage(value="SECOND")]
    workflow.save(OPERATOR, wait.desk.inbox, {"stages": stages})
    wait.desk.sync()
    for fault in (faults.relay, faults.drop_request):
        wait.proxy.stage("send", fault)
    wait.decide()
    first = wait.item
    for _ in range(2):
        wait.desk.visit()
    assert wait.statuses() == ["superseded", "decided"]  # Its run would void the next question.

    for _ in range(2):
        wait.desk.visit()
    Delivery.objects.update(missing_since=F("missing_since") - timedelta(seconds=30))
    wait.desk.visit()
    assert wait.statuses() == ["superseded", "unknown", "open"]
    recovery.send_again(wait.desk.cast.admin.actor, first.pk, first.deliveries.get().pk)
    wait.desk.visit()
    wait.decide()
    second = wait.item
    wait.desk.deliver()
    assert (second.decisions.get().outcome, wait.state["log"]) == ("not_sent", [])
