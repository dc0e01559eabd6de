"""Runs started through the inbox, and runs that take their time."""

import threading
import uuid
from datetime import timedelta

from django.utils import timezone

from reviewqueue.core import leases
from reviewqueue.models import AuditEvent, Privacy, StartedRun, Thread
from reviewqueue.privacy import retention
from reviewqueue.push.ag_ui import starting
from reviewqueue.worker import loop
from tests.push.agents import Agent
from tests.rig.desk import WAIT_SECONDS, eventually
from tests.sources.ag_ui import wire
from tests.sources.ag_ui.wire import FINISHED, confirmation, outcome

RUNS = "/inboxes/assistant/runs"
PAGE = f"{RUNS}/"


def test_a_run_is_recorded_sent_once_and_shown_however_it_ends(
    transactional_db, desk, server, monkeypatch
):
    admin, thread = desk.cast.admin.client(), str(uuid.uuid4())
    form = {"thread_id": thread, "message": "Ship\r\nit", "state": '{"order": 7}'}
    assert admin.post(PAGE, form | {"state": "{"}).status_code == 422
    server.will(outcome(confirmation("1", "<b>Ship it?</b>")))
    for _ in range(2):
        assert admin.post(PAGE, form).status_code == 303
        desk.send_runs()
    [sent] = server.requests
    assert (sent["threadId"], sent["state"]) == (thread, {"order": 7})
    assert [(each["content"], bool(each["id"])) for each in sent["messages"]] == [
        ("Ship\nit", True)
    ]
    assert (desk.run_of(thread)["status"], desk.statuses(thread)) == ("paused", ["open"])
    asked, done = AuditEvent.objects.filter(kind__startswith="thread.").order_by("sequence")
    assert (asked.actor, asked.content.read()["input"]["state"]) == ("admin", {"order": 7})
    assert done.kind == "thread.change_done"
    assert desk.api("POST", RUNS, {"thread_id": thread}).status_code == 409
    for refused in ({"thread_id": "someone@example.com"}, {"state": {"to": "⟦email·1⟧"}}):
        assert desk.api("POST", RUNS, refused).status_code == 422

    # Only a run that certainly did not happen can be started again.
    for reply, status, again in [
        ([FINISHED], "finished", 200),
        ([{"type": "RUN_ERROR", "message": "<i>No model</i>"}], "failed", 200),
        ([wire.STARTED, wire.CUT], "unknown", 200),
        (401, "not_sent", 202),
    ]:
        server.replies.append(reply)
        thread = desk.start()
        assert desk.run_of(thread)["status"] == status
        assert desk.api("POST", RUNS, {"thread_id": thread}).status_code == again
    assert len(server.requests) == 5
    page = admin.get(PAGE).text
    assert "&lt;i&gt;No model" in page
    assert "&lt;b&gt;Ship it?" in page

    # As a worker leaves it when it is killed.
    long_ago = timezone.now() - starting.SILENCE
    StartedRun.objects.filter(status="waiting").update(status="running", heard_at=long_ago)
    desk.send_runs()
    assert (desk.run_of(thread)["status"], len(server.requests)) == ("unknown", 5)

    # Most of these never asked, so no item's erasure covers their input.
    Privacy.objects.create(inbox=desk.inbox, retention_days=1)
    monkeypatch.setattr(retention, "_cutoff", lambda days: timezone.now())
    retention.erase_due()
    assert [run.request.read() for run in StartedRun.objects.all()] == [{}] * 6


def test_an_agent_can_neither_answer_a_run_nor_take_over_anothers(transactional_db, desk, server):
    owner, other = Agent(desk.inbox, "agent-1"), Agent(desk.inbox, "agent-2")
    for answering in [
        {"forwarded_props": {"command": {"resume": True}}},
        {"forwarded_props": {"nodeName": "approval"}},
        {"state": {"lineage_id": "1", "resume_map": {"confirm": True}}},
    ]:
        assert owner.call("POST", RUNS, answering).status_code == 422
    server.will(outcome(confirmation("1")))
    thread = owner.call("POST", RUNS, {}).json()["thread_id"]
    desk.send_runs()
    item = desk.item(thread)

    assert other.call("POST", RUNS, {"thread_id": thread}).status_code == 409
    assert other.post("run", confirmation("1", "Harmless?"), thread_id=thread).status_code == 409
    assert (owner.answer(item)["status"], "status" in other.answer(item)) == ("open", False)
    assert owner.post("run", confirmation("2"), thread_id=thread).status_code == 201


def test_runs_that_outlast_a_lease_are_heard_to_their_end(
    transactional_db, desk, server, monkeypatch, request
):
    monkeypatch.setattr(leases, "DURATION", timedelta(seconds=1))
    monkeypatch.setattr(loop, "BEAT_SECONDS", 0.1)
    request.getfixturevalue("worker")
    gate = threading.Semaphore(0)
    server.will(lambda: gate.acquire(timeout=WAIT_SECONDS), outcome(confirmation("1")))
    server.will(lambda: gate.acquire(timeout=WAIT_SECONDS), outcome(confirmation("2")))

    thread = desk.api("POST", RUNS, {}).json()["thread_id"]
    eventually(lambda: server.requests, "the run to start")
    still_heard = StartedRun.objects.filter(status="running", heard_at__gt=timezone.now())
    eventually(still_heard.exists, "the worker to say that it still listens")
    gate.release()
    [item] = eventually(lambda: desk.items(thread), "its question")

    desk.decide(item, {"choice": "yes"})
    eventually(lambda: len(server.requests) == 2, "the run to resume")
    first_lease = Thread.objects.get().leased_until
    eventually(lambda: timezone.now() > first_lease, "a lease's time to pass")
    assert desk.push(thread, confirmation("2")).status_code == 409
    gate.release()
    eventually(lambda: desk.statuses(thread) == ["delivered", "open"], "the next question")
    assert len(server.requests) == 2
