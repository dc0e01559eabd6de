"""The clock steps back, in this process only."""

from collections import Counter
from datetime import datetime, timedelta
from types import SimpleNamespace

import pytest
from axes.models import AccessAttempt
from django.apps import apps
from django.db.models import DateTimeField
from django.test import Client
from django.utils import timezone

from inbox.cli import inboxes as commands
from inbox.cli.serving import LOCK_OUTS
from reviewqueue.core.access import OPERATOR
from reviewqueue.core.leases import Lease
from reviewqueue.decisions import timers
from reviewqueue.decisions.decide import decide
from reviewqueue.items import triage
from reviewqueue.models import AuditEvent, Delivery, Heartbeat, Oversight, Sync, Thread
from reviewqueue.policies import actions as policies
from reviewqueue.questions.model import Answer
from reviewqueue.queue import health, presence
from reviewqueue.queue.metrics import Metrics
from reviewqueue.worker import clock as checking
from reviewqueue.worker import jobs
from tests.push.agents import YES, open_push_desk, receiving, status_of

HOUR = 3600
# They say when something happened, or are a time of day that someone is counting on.
LEFT_ALONE = """
    Change.made_at PendingItem.failed_at
    Absence.starts_at Absence.ends_at AuditEvent.at Channel.removed_at Channel.sent_at
    Channel.given_up_at Clock.started_at Clock.missed_at Clock.claim_ends_at Decision.firm_at
    Delivery.sent_at Handling.snoozed_until Hint.failing_since Inbox.removed_at Item.asked_at
    Item.changed_at Item.closed_at Item.erased_at Message.made_at Oversight.due_at
    Oversight.missed_at Oversight.spared_until PushedQuestion.closed_at SlackLink.started_at
    SlackLink.confirmed_at SlackPost.made_at SlackPost.item_changed_at Sync.synced_at
    Sync.failing_since Thread.blocked_since Thread.blocked_until
    Inbox.limit_reached_at PushCount.refused_at
"""


@pytest.fixture
def move(monkeypatch):
    moved = []

    class Moved(datetime):
        @classmethod
        def now(cls, tz=None):
            return datetime.now(tz) + timedelta(seconds=sum(moved))

    monkeypatch.setattr(timezone, "datetime", Moved)
    return moved.append


def check():
    """As a worker that started after the step, and so knows only what is stored."""
    checking.ClockCheck([LOCK_OUTS]).run()


def work(connections):
    claimed = [*jobs.claim_syncs(), *jobs.claim_deliveries(Counter())]
    for job in claimed:
        job.run(connections)
    return len(claimed)


def steps():
    return [each.facts()["seconds"] for each in AuditEvent.objects.filter(kind=health.CLOCK_MOVED)]


@pytest.fixture
def desk(cast):
    desk = open_push_desk(cast)
    desk.sync()
    return desk


@pytest.mark.parametrize("seconds", [30, 600, 400 * 24 * HOUR])
def test_sync_goes_on_and_sweeps(desk, move, seconds):
    move(-seconds)
    assert not work(desk.connections)
    check()
    assert Sync.objects.get().sweep_due_at <= timezone.now()
    assert work(desk.connections) == 1
    assert steps() == [pytest.approx(seconds, abs=5)]


def test_the_longest_rightful_waits_are_left_alone(desk, cast):
    held, refused = desk.agent.ask("held"), desk.agent.ask("refused")
    triage.claim(cast.reviewer.actor, desk.agent.ask("claimed").pk)
    decide(cast.reviewer.actor, held.pk, [Answer("yes")], held.version, timedelta(seconds=60))
    desk.decide(refused, YES)
    refused.deliveries.update(due_at=timezone.now() + timedelta(hours=1))
    Sync.objects.update(failures=1, due_at=timezone.now() + timedelta(hours=1))
    assert Lease.take(Thread.objects.all(), held.thread_id)
    before = [list(model.objects.order_by("pk").values()) for model in (Delivery, Sync, Thread)]

    check()

    assert [list(m.objects.order_by("pk").values()) for m in (Delivery, Sync, Thread)] == before
    assert steps() == []


def test_a_retry_is_not_kept_waiting_by_a_step_shorter_than_its_longest_wait(cast, move):
    with receiving() as receiver:
        desk = open_push_desk(cast, callback_url=receiver.url)
        move(-700)
        desk.decide(item := desk.agent.ask(), YES)
        move(700)
        receiver.replies = [429]
        work(desk.connections)
        assert status_of(item) == "decided"
        move(-600)
        check()
        work(desk.connections)
        assert (status_of(item), len(receiver.received)) == ("delivered", 2)


def test_an_undo_is_never_shortened_and_its_answer_is_not_kept_for_the_hour(desk, cast, move):
    item = desk.agent.ask()
    decide(cast.reviewer.actor, item.pk, [Answer("yes")], item.version, timedelta(seconds=60))
    move(-HOUR)
    for _ in range(2):
        check()
        move(27)
        work(desk.connections)
    assert status_of(item) == "decided"
    move(7)
    work(desk.connections)
    assert status_of(item) == "delivered"


def test_a_sender_keeps_its_lease_for_one_more_term_and_is_then_locked_out(desk, move):
    move(-120)
    desk.decide(item := desk.agent.ask(), YES)
    move(120)
    [first] = jobs.claim_deliveries(Counter())
    move(-100)
    check()
    move(10)  # Past the time in which it could still send what it had checked.
    assert not list(jobs.claim_deliveries(Counter()))
    move(6)
    [second] = jobs.claim_deliveries(Counter())
    first.run(desk.connections)
    assert status_of(item) == "decided"
    second.run(desk.connections)
    assert status_of(item) == "delivered"
    assert item.events.filter(kind="delivery.sending").count() == 1


def test_a_deadline_keeps_its_time_and_a_changed_policy_is_still_applied(desk, move):
    policies.save(OPERATOR, desk.inbox, {"name": "Soon", "deadline": {"after": "10m"}})
    item = desk.agent.ask()
    due_at = Oversight.objects.get().due_at
    policies.save(OPERATOR, desk.inbox, {"name": "Urgent", "priority": 2})
    move(-HOUR)
    check()
    timers.fire_due()
    item.refresh_from_db()
    row = Oversight.objects.get()
    assert (item.priority, row.due_at, row.wake_at, row.missed_at) == (2, due_at, due_at, None)


def test_claims_presences_and_lock_outs_end_in_their_usual_time(desk, cast, move):
    item = desk.agent.ask()
    triage.claim(cast.reviewer.actor, item.pk)
    presence.look_at(cast.reviewer.actor, item, only=True)

    def guess():
        return Client().post("/login/", {"username": "admin", "password": "wrong"}).status_code

    assert [guess() for _ in range(5)][-1] == 429
    move(-HOUR)
    check()
    move(290)
    assert not presence.others_at(cast.colleague.actor, item)
    assert triage.of(item).claimer_id
    assert guess() == 429
    move(620)
    assert not triage.of(item).claimer_id
    assert (guess(), AccessAttempt.objects.get().failures_since_start) == (200, 1)


def test_a_worker_that_died_before_the_step_is_not_taken_for_alive(desk, cast, move, monkeypatch):
    monkeypatch.setattr(checking, "SILENT_SECONDS", 0)
    Heartbeat.objects.create(worker="dead", seen_at=timezone.now())
    move(-HOUR)
    assert health.live_workers() == 0
    assert "No worker is running" in cast.admin.client().get("/?inbox=all").text
    running = checking.ClockCheck()
    running.run()
    running.run()
    move(HOUR)
    assert health.live_workers() == 0


def test_a_machine_that_is_behind_ends_no_undo_of_one_that_is_right(desk, cast, move):
    item = desk.agent.ask()
    decide(cast.reviewer.actor, item.pk, [Answer("yes")], item.version, timedelta(seconds=60))
    move(-HOUR)
    behind = checking.ClockCheck()
    move(HOUR)
    for beats in (True, True, False):
        if beats:
            Heartbeat.objects.update_or_create(worker="right", defaults={"seen_at": timezone.now()})
        move(-HOUR)
        behind.run()
        move(HOUR + 5)
        work(desk.connections)
        assert status_of(item) == "decided"
    assert steps() == [pytest.approx(HOUR, abs=5)]

    Heartbeat.objects.all().delete()  # It stops, and leaves the work to the other.
    move(-HOUR)
    behind.run()
    assert Sync.objects.get().sweep_due_at <= timezone.now()
    move(61)
    work(desk.connections)
    assert status_of(item) == "delivered"


def test_a_second_step_soon_after_the_first_is_corrected_too(desk, move):
    running = checking.ClockCheck()
    for _ in range(2):
        move(120)
        running.run()
        move(-60)
        running.run()
        assert Sync.objects.get().sweep_due_at <= timezone.now()
        work(desk.connections)


def test_a_running_worker_notices_a_step_with_nothing_stored(db, move):
    running = checking.ClockCheck()
    move(-HOUR)
    running.run()
    running.run()
    assert steps() == [pytest.approx(HOUR, abs=5)]


def test_a_machine_that_stays_ahead_is_recorded_once(desk):
    for _ in range(3):
        Sync.objects.update(due_at=timezone.now() + timedelta(hours=1))
        check()
        assert work(desk.connections) == 1
    assert len(steps()) == 1


@pytest.mark.parametrize(
    ("seconds", "said"), [(119, "119 seconds"), (3 * HOUR, "3 hours"), (9600 * HOUR, "400 days")]
)
def test_a_step_is_given_in_a_fitting_unit(seconds, said):
    assert health.ClockStep(timezone.now(), seconds).headline.endswith(f"at least {said}.")


def test_the_step_is_shown_for_a_day(desk, cast, move, capsys):
    def shown():
        commands.show_all(SimpleNamespace(json=True))
        [gauge] = [each for each in Metrics().collect() if "clock" in each.name]
        words = "clock moved back by at least 60 minutes"
        page = cast.admin.client().get("/inboxes/").text
        return words in page, words in capsys.readouterr().err, gauge.samples[0].value > HOUR

    assert shown() == (False, False, False)
    move(-HOUR - 30)
    check()
    assert shown() == (True, True, True)
    move(25 * HOUR)
    assert shown() == (False, False, False)


def test_every_stored_time_is_corrected_or_known_to_need_no_correction():
    now = timezone.now()
    corrected = {
        f"{each.rows.model.__name__}.{each.field}"
        for each in [*checking.waits(now), *checking.once_found(now)]
    }
    stored = {
        f"{model.__name__}.{field.name}"
        for model in apps.get_app_config("reviewqueue").get_models()
        for field in model._meta.fields
        if isinstance(field, DateTimeField) and field.name != "created_at"
    }
    assert stored - corrected == set(LEFT_ALONE.split())
