"""What the worker's everyday jobs cost in queries and requests."""

from collections import Counter

from reviewqueue.models import Inbox
from reviewqueue.queue import health
from reviewqueue.sync import job
from reviewqueue.worker import jobs
from tests.live.steps import decide, stage

THREADS = 5


def test_the_costs_of_a_first_sync_a_poll_and_a_decision(
    open_desk, django_assert_max_num_queries, monkeypatch
):
    monkeypatch.setattr(job, "POLL_PAGE", 2)
    monkeypatch.setattr(job, "BATCH", 2)
    desk = open_desk("ask")
    thread, *_ = desk.agent.pause_many([{}] * THREADS)
    requests, shown = [], []
    stage(desk, "get", lambda real, path, *more: requests.append(path) or real(path, *more))
    stage(desk, "post", lambda real, path, body: requests.append(path) or real(path, body))

    def note_progress(self):
        shown.append(health.troubles([Inbox.objects.get()])[desk.inbox.pk].cause)

    monkeypatch.setattr(job.SyncJob, "_catch_up_if_due", note_progress)
    desk.sync()
    assert shown == ["4 of 5 threads read so far.", "5 of 5 threads read so far."]
    assert sum(thread in path for path in requests) == 2

    with django_assert_max_num_queries(2):
        assert [*jobs.claim_deliveries(Counter()), *jobs.claim_syncs()] == []

    requests.clear()
    with django_assert_max_num_queries(9):
        desk.sync(sweep=False)
    assert requests == ["/threads/search"]

    decide(desk, desk.item(thread), "yes")
    requests.clear()
    with django_assert_max_num_queries(28):
        desk.visit()
    desk.agent.wait(thread)
    desk.sync(sweep=False)  # It leaves the thread to its delivery.
    with django_assert_max_num_queries(30):
        desk.visit()
    assert desk.item(thread, "delivered")
    assert sum(thread in path for path in requests) == 9

    desk.agent.pause()
    with django_assert_max_num_queries(31):
        desk.sync(sweep=False)
