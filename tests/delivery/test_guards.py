"""One situation for each guard, in which no other guard would step in. See benchmarks/guards.py."""

import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from types import SimpleNamespace

import pytest
from django.db import DatabaseError, OperationalError, connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from reviewqueue.core.access import ItemAccess
from reviewqueue.core.leases import Lease
from reviewqueue.decisions.decide import decide, end_thread
from reviewqueue.delivery import recovery
from reviewqueue.delivery.job import DeliveryJob
from reviewqueue.items.content import QuestionParser
from reviewqueue.lib.errors import Conflict
from reviewqueue.models import AuditEvent, Decision, Delivery, Thread
from reviewqueue.questions.stored import parse_answers
from reviewqueue.worker import jobs
from tests.faults import proxy as faults
from tests.faults.site import says


class Crash(BaseException):
    pass


def end_leases():
    Thread.objects.update(leased_until=timezone.now().replace(year=2000))


@contextmanager
def refusing(statement, table, times=None):
    """Makes the database refuse those statements."""
    refused = []

    def execute(run, sql, *details):
        if sql.startswith(statement) and table in sql and len(refused) != times:
            refused.append(sql)
            raise OperationalError("refused")
        return run(sql, *details)

    with connection.execute_wrapper(execute):
        yield
    assert refused


def test_a_delivery_that_forgot_its_request_finds_it_by_its_marker(scene):
    scene.decide()
    scene.visit()
    Delivery.objects.update(state="waiting", run_id="", sent_at=None)  # As in an earlier backup.
    scene.deliver()
    assert (scene.status, scene.answers, scene.proxy.sends) == ("delivered", ["yes"], 1)


def test_a_breakpoint_whose_state_was_rewritten_is_not_continued(open_scene):
    scene = open_scene("breakpoint", {"amount": 5})
    scene.desk.decide(scene.item, {"choice": "continue"})
    scene.agent.client.threads.update_state(scene.thread, {"amount": 9000})
    scene.deliver()
    assert (scene.status, scene.answers) == ("superseded", [])
    assert scene.delivery.decision.unread_outcome


def test_a_question_that_looks_the_same_after_another_run_is_not_answered(scene):
    scene.decide()
    scene.agent.client.runs.create(
        scene.thread, scene.agent.id, command={"update": {"answer": "x"}}
    )
    scene.agent.wait(scene.thread)
    scene.deliver()
    assert (scene.status, scene.answers) == ("superseded", [])
    assert scene.desk.item(scene.thread).fingerprint == scene.item.fingerprint


def test_a_crash_with_a_request_on_its_way_is_remembered(transactional_db, scene, monkeypatch):
    def crash(*arguments, **options):
        raise Crash

    scene.decide()
    scene.proxy.stage("send", late := faults.Late())
    with monkeypatch.context() as patch:
        patch.setattr(DeliveryJob, "_note_result", crash)
        with pytest.raises(Crash):
            scene.visit()
    end_leases()
    scene.visit()
    late.arrive()
    scene.deliver()
    assert (scene.status, scene.answers, scene.proxy.sends) == ("delivered", ["yes"], 1)


def test_an_answer_does_not_queue_behind_a_run_that_began_after_the_check(
    open_scene, after_the_read
):
    scene = open_scene("slow", {"seconds": 600})
    runs, command = scene.agent.client.runs, {"resume": {scene.item.interrupt_id: "outside"}}
    scene.decide()
    after_the_read(lambda: runs.create(scene.thread, scene.agent.id, command=command))
    try:
        scene.visit()
        assert len(scene.agent.runs(scene.thread)) == 2
        scene.deliver()
        assert scene.status == "superseded"
    finally:
        for run in scene.agent.runs(scene.thread)[:-1]:
            runs.cancel(scene.thread, run["run_id"])


def test_a_worker_that_was_replaced_during_its_read_sends_nothing(scene, after_the_read):
    def replace():
        end_leases()
        assert Lease.take(Thread.objects.all(), scene.item.thread_id)

    scene.decide()
    after_the_read(replace)
    scene.visit()
    assert (scene.delivery.state, scene.proxy.sends) == ("waiting", 0)


@pytest.mark.parametrize(("during", "seconds"), [("_mark_sending", 9), ("_gather", 61)])
def test_a_worker_that_slept_checks_again_before_it_sends(scene, monkeypatch, during, seconds):
    slept, step = [], getattr(DeliveryJob, during)

    def sleep_through(*arguments):
        slept.append(seconds)
        return step(*arguments)

    scene.decide()
    with monkeypatch.context() as patch:
        # As on a suspended machine, where only the wall clock moves.
        clocks = SimpleNamespace(monotonic=time.monotonic, time=lambda: time.time() + sum(slept))
        patch.setattr("reviewqueue.lib.clock.time", clocks)
        patch.setattr(DeliveryJob, during, sleep_through)
        scene.visit()
    assert (scene.delivery.state, scene.proxy.sends) == ("waiting", 0)
    scene.deliver()
    assert scene.answers == ["yes"]


def test_of_racing_reviewers_one_decides_and_the_rest_are_told(
    transactional_db, cast, make_item, monkeypatch
):
    item, all_validated, read = (
        make_item("Why?"),
        threading.Barrier(6, timeout=60),
        QuestionParser.read,
    )

    def read_together(*arguments):
        all_validated.wait()
        return read(*arguments)

    def answer(number):
        try:
            decide(cast.reviewer.actor, item.pk, parse_answers([says(number)]), None)
        except Conflict as refusal:
            return str(refusal)
        finally:
            connection.close()

    monkeypatch.setattr(QuestionParser, "read", read_together)
    with ThreadPoolExecutor(6) as pool:
        refusals = list(filter(None, pool.map(answer, range(6))))
    assert ["already decided" in refusal for refusal in refusals] == [True] * 5
    assert (Decision.objects.count(), Delivery.objects.count()) == (1, 1)


def test_a_run_that_slips_in_before_the_answer_is_reported(open_scene, after_the_read, caplog):
    scene = open_scene("two_in_one")
    scene.decide()
    after_the_read(lambda: scene.agent.answer(scene.thread, "outside"))
    scene.deliver()
    assert (scene.status, scene.delivery.raced) == ("unknown", True)
    assert "Another client changed the thread" in caplog.text
    assert recovery.options(
        ItemAccess.load(scene.desk.cast.admin.actor, scene.item.pk), scene.delivery
    ) == ["close"]

    scene.remedy("close", by=scene.desk.cast.admin)
    assert (scene.status, scene.delivery.decision.outcome) == ("superseded", "unknown")


def test_a_rewrite_that_slips_in_before_the_answer_is_reported(open_scene, after_the_read):
    scene = open_scene("breakpoint", {"amount": 5})
    scene.desk.decide(scene.item, {"choice": "continue"})
    after_the_read(lambda: scene.agent.client.threads.update_state(scene.thread, {"amount": 9000}))
    scene.deliver()
    assert (scene.status, scene.delivery.raced) == ("unknown", True)


def test_a_run_that_slips_in_before_ending_the_thread_is_reported(open_scene, after_the_read):
    scene = open_scene("two_nodes")
    end_thread(scene.desk.cast.admin.actor, scene.item.pk, None)
    after_the_read(lambda: scene.agent.answer(scene.thread, "outside"))
    scene.deliver()
    assert (scene.status, scene.delivery.raced) == ("unknown", True)


def test_nothing_is_decided_or_sent_without_its_audit_event(scene):
    with refusing("INSERT", AuditEvent._meta.db_table), pytest.raises(DatabaseError):
        scene.decide()
    assert (scene.status, Decision.objects.count(), Delivery.objects.count()) == ("open", 0, 0)

    scene.decide()
    with refusing("INSERT", AuditEvent._meta.db_table), pytest.raises(DatabaseError):
        scene.visit()
    assert (scene.delivery.state, scene.proxy.sends) == ("waiting", 0)


def test_a_refusal_is_not_forgotten_while_the_database_is_away(
    transactional_db, scene, monkeypatch
):
    note = DeliveryJob._note_result

    def note_during_outage(*arguments, **options):
        with refusing("UPDATE", Delivery._meta.db_table, times=1):
            note(*arguments, **options)

    scene.decide()
    scene.proxy.stage("send", faults.answer(429))
    monkeypatch.setattr(DeliveryJob, "_note_result", note_during_outage)
    scene.visit()
    assert scene.delivery.state == "waiting"


def test_a_stopping_worker_starts_no_request(scene, after_the_read):
    stopping = threading.Event()
    scene.decide()
    after_the_read(stopping.set)
    [job] = jobs.claim_deliveries(Counter())
    job.run(scene.desk.connections, stopping)
    assert (scene.delivery.state, scene.proxy.sends) == ("waiting", 0)


def test_the_next_question_is_stored_before_the_head_of_the_chain_is_locked(open_scene):
    scene = open_scene("two_nodes")
    scene.decide()
    scene.visit()
    assert scene.answers == ["yes"]
    with CaptureQueriesContext(connection) as queries:
        scene.visit()
    log = "\n".join(query["sql"] for query in queries)
    assert log.index('INSERT INTO "reviewqueue_item"') < log.index("reviewqueue_audithead")
    assert AuditEvent.objects.filter(kind="delivery.delivered").count() == 1
