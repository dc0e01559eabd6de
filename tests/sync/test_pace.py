"""What an inbox costs its deployment while nothing changes, on a clock that the test moves."""

import itertools
import uuid
from dataclasses import replace
from datetime import timedelta
from types import SimpleNamespace

import pytest
from django.utils import timezone

from reviewqueue.models import Sync
from reviewqueue.questions.model import RawQuestion
from reviewqueue.sources.base import Listed, PendingInterrupt, Snapshot, Unavailable, Uncertain
from reviewqueue.sync import hints
from reviewqueue.sync import job as sync_job
from reviewqueue.worker import jobs
from tests.live.steps import stage

QUESTION = PendingInterrupt("fingerprint", RawQuestion("Pay 5?"), "id", "ask")
REQUESTS_PER_READ = 3


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=timezone.now() + timedelta(minutes=5))
    monkeypatch.setattr(timezone, "now", lambda: clock.now)
    return clock


def run_for(seconds, clock, connections, watched=()):
    """Does what a worker would."""
    end = clock.now + timedelta(seconds=seconds)
    while clock.now < end:
        sync_job.watch(watched)
        for job in jobs.claim_syncs():
            job.run(connections)
        clock.now += timedelta(seconds=0.5 if watched else 2)


class Crowd:
    """More threads than a test has time to pause on the real server."""

    def __init__(self, count, status, read):
        self.rows = [Listed(str(uuid.uuid4()), status, "2026", "pay", "") for _ in range(count)]
        self.outcome, self.requests = read, 0

    def to(self, inbox):
        return self

    def threads(self, *, paused_only, offset, limit):
        self.requests += 1
        rows = [row for row in self.rows if row.status == "interrupted" or not paused_only]
        return rows[offset : offset + limit]

    def thread(self, key):
        self.requests += 1
        return next(row for row in self.rows if row.key == key)

    def may_be_asking(self, listed):
        return True

    def read(self, key, back_to=()):
        self.requests += REQUESTS_PER_READ
        return self.outcome(Snapshot(key, (), busy=False, checkpoint_id="1"))


def unreadable(snapshot):
    raise Uncertain("The deployment failed (HTTP 500).")


CROWDS = {
    "waiting": ("interrupted", lambda found: replace(found, pending=(QUESTION,))),
    "asking nothing": ("interrupted", lambda found: found),
    "jammed": ("error", lambda found: replace(found, pending=(replace(QUESTION, error="boom"),))),
    "unreadable": ("interrupted", unreadable),
    "with a run scheduled": ("interrupted", lambda found: replace(found, busy=True)),
}


@pytest.mark.parametrize(("status", "read"), CROWDS.values(), ids=CROWDS)
def test_many_idle_threads_cost_few_requests(inbox, clock, status, read):
    crowd = Crowd(40, status, read)
    run_for(1, clock, crowd)
    clock.now += timedelta(days=1)
    run_for(6, clock, crowd)

    crowd.requests = 0
    run_for(30, clock, crowd, watched=[inbox.pk])
    assert 1 <= crowd.requests / 30 <= 3

    clock.now += sync_job.WATCHED_FOR
    run_for(20, clock, crowd)
    crowd.requests = 0
    run_for(320, clock, crowd)
    assert 0.1 <= crowd.requests / 320 <= 0.13


def test_sweeps_grow_rarer_as_they_grow_longer(inbox, clock, monkeypatch):
    monkeypatch.setattr(sync_job, "SWEEP_PAGE", 2)
    crowd = Crowd(40, *CROWDS["waiting"])
    run_for(1, clock, crowd, watched=[inbox.pk])
    crowd.requests = 0
    run_for(30, clock, crowd, watched=[inbox.pk])
    assert crowd.requests / 30 <= 1.2


def test_a_real_deployment_is_asked_once_a_second_when_watched_and_else_once_in_ten(
    open_desk, clock
):
    desk = open_desk("ask")
    desk.pause()
    calls = []
    for method in ("threads", "thread", "read", "may_be_asking"):
        stage(desk, method, lambda real, *args, **named: calls.append(real) or real(*args, **named))

    run_for(31, clock, desk.connections)
    assert [call.__name__ for call in calls] == ["threads"] * 3
    calls.clear()
    run_for(5, clock, desk.connections, watched=[desk.inbox.pk])
    assert [call.__name__ for call in calls] == ["threads"] * 6  # One is a sweep.


def test_someone_who_starts_watching_during_a_pass_gets_the_quick_pace(inbox, clock):
    crowd = Crowd(0, *CROWDS["waiting"])
    crowd.threads = lambda **query: sync_job.watch([inbox.pk]) or []
    started = clock.now
    run_for(1, clock, crowd)
    assert Sync.objects.get().due_at == started + sync_job.WATCHED_POLL


def test_a_failing_deployment_is_backed_off_from_whoever_watches_or_hints(inbox, clock):
    crowd, tries = Crowd(1, *CROWDS["waiting"]), []

    def down(**query):
        tries.append(clock.now)
        hints.read_soon(inbox.pk, crowd.rows[0].key)
        raise Unavailable("The deployment is unreachable.")

    crowd.threads = down
    run_for(16, clock, crowd, watched=[inbox.pk])
    gaps = [(later - earlier).total_seconds() for earlier, later in itertools.pairwise(tries)]
    assert gaps == [0.5, 1, 2, 4, 8]
    assert Sync.objects.get().failing_since == tries[0]

    del crowd.threads
    run_for(20, clock, crowd)
    assert (Sync.objects.get().failure, inbox.items.count()) == ("", 1)
