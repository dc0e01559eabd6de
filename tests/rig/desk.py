"""An inbox on the real server, with the worker's jobs run step by step or by a real worker."""

import itertools
import threading
import time
from collections import Counter

import pytest
from django.utils import timezone

from reviewqueue.decisions import decide as decisions
from reviewqueue.models import Delivery, Item, Sync
from reviewqueue.questions.stored import parse_answers
from reviewqueue.worker import jobs
from reviewqueue.worker.loop import Worker
from reviewqueue.worker.runner import JobRunner
from tests.rig.cast import add_inbox

WAIT_SECONDS = 60


def eventually(condition, what="the condition"):
    """Waits for something that another thread or process does, and gives it."""
    deadline = time.monotonic() + WAIT_SECONDS
    while not (result := condition()):
        assert time.monotonic() < deadline, f"Gave up waiting for {what}."
        time.sleep(0.05)
    return result


def run_jobs(claimed):
    """Side by side, as a worker would, until all have ended."""
    runner = JobRunner(threading.Event())
    runner.start(claimed)
    runner.drain(time.monotonic() + WAIT_SECONDS)


class Desk:
    """One assistant of a test graph, and the inbox that covers it."""

    def __init__(self, agent, inbox, cast, connections):
        self.agent, self.inbox, self.cast, self.connections = agent, inbox, cast, connections

    def pause(self, input=None, **run_options):
        """Pauses a new thread, syncs, and gives the thread's id."""
        thread_id = self.agent.pause(input, **run_options)
        self.sync()
        return thread_id

    def sync(self, sweep=True):
        now = timezone.now()
        Sync.objects.filter(inbox=self.inbox).update(due_at=now)
        if sweep:
            Sync.objects.filter(inbox=self.inbox).update(sweep_due_at=now)
        for job in jobs.claim_syncs():
            job.run(self.connections)

    def items(self, thread_id, status="open"):
        items = Item.objects.filter(thread__key=thread_id).order_by("pk")
        return list(items.filter(status=status) if status else items)

    def item(self, thread_id, status="open"):
        [item] = self.items(thread_id, status)
        return item

    def decide(self, item, *answers, by=None):
        """Answers in the API's form."""
        actor = (by or self.cast.reviewer).actor
        return decisions.decide(actor, item.pk, parse_answers(list(answers)), item.version)

    def visit(self):
        """One job for each thread with an unsettled delivery, without waiting out back-offs."""
        Delivery.objects.exclude(due_at=None).update(due_at=timezone.now())
        for job in jobs.claim_deliveries(Counter()):
            job.run(self.connections)

    def deliver(self):
        def settled():
            self.visit()
            return not Delivery.objects.filter(state__in=Delivery.LIVE).exists()

        eventually(settled, "the deliveries to settle")


@pytest.fixture
def open_desk(cast, deployment):
    connections, numbers = jobs.Connections(), itertools.count(1)

    def open_one(graph, url=None, **settings):
        agent = deployment.assistant(graph)
        slug = f"{graph}-{next(numbers)}"
        inbox = add_inbox(slug, url or agent.url, agent.id, **settings)
        return Desk(agent, inbox, cast, connections)

    yield open_one
    connections.close()


@pytest.fixture
def worker(transactional_db):
    """The real worker, in a thread."""
    running = Worker()
    thread = threading.Thread(target=running.run)
    thread.start()
    yield running
    running.stop()
    thread.join()
