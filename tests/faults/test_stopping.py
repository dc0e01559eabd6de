"""Processes that are killed at a chosen step, or asked to stop."""

import signal
import sqlite3
from contextlib import closing

import httpx
import pytest

from tests.faults.launcher import WORKER_STEPS
from tests.faults.proxy import Gate, hang
from tests.faults.site import ENDLESS_REPLIES, Process, until

IMPATIENT = {"reviewqueue.delivery.tracking:PATIENCE": 0}


def database_of(stage):
    return closing(sqlite3.connect(stage.site.folder / "data/inbox.sqlite3", timeout=60))


def test_a_worker_killed_at_any_step_leaves_an_answer_sent_once_or_in_doubt(on_sqlite):
    stage = on_sqlite
    worker = stage.site.start_worker(IMPATIENT)
    for step, item in zip(WORKER_STEPS, stage.ask(len(WORKER_STEPS)), strict=True):
        worker.trap(step)
        stage.decide(item, step)
        assert worker.wait() == -signal.SIGKILL
        with database_of(stage) as database, database:  # In place of waiting for it to run out.
            database.execute("UPDATE reviewqueue_thread SET leased_until = '2000-01-01'")
        worker = stage.site.start_worker(IMPATIENT)

        stage.becomes(item, "unknown" if step == "marked" else "delivered")
        assert stage.answers(item) == ([] if step == "marked" else [step])
    assert stage.proxy.sends == len(WORKER_STEPS) - 1


def test_a_web_process_killed_while_deciding_records_all_or_nothing(on_sqlite):
    stage = on_sqlite
    stage.site.start_worker()
    [item] = stage.ask()
    for step in ("deciding", "decided"):
        doomed = stage.site.start_web()
        doomed.trap(step)
        with pytest.raises(httpx.TransportError):
            stage.site.decide(doomed, item, step)
        assert doomed.trapped

    assert stage.site.decide(stage.web, item, "a retry").status_code == 409
    stage.becomes(item, "delivered")
    assert stage.answers(item) == ["decided"]


def test_sigterm_lets_a_request_finish_and_does_not_wait_for_one_that_hangs(on_sqlite):
    stage, gate = on_sqlite, Gate()
    server = Process(stage.site, "serve", "--port=0", seconds=ENDLESS_REPLIES)
    [item] = stage.ask()
    stage.proxy.stage("send", gate)
    stage.decide(item)
    until(lambda: gate.held, "the request")
    stage.proxy.stage("state", hang)
    stage.agent.pause()
    until(lambda: not stage.proxy.staged, "sync to read the new thread")

    server.send(signal.SIGTERM)
    gate.open()

    assert server.wait() == 0
    assert stage.await_answer(item) == ["yes"]
    assert stage.becomes(item, "decided")["delivery"]["state"] == "sent"
    with database_of(stage) as database:
        query = "SELECT lease FROM reviewqueue_thread WHERE key = ?"
        assert database.execute(query, [item["thread_id"]]).fetchall() == [(None,)]
