"""Idle inboxes share one request and one write, and hear of a question as soon as before."""

from datetime import timedelta
from types import SimpleNamespace

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from reviewqueue import sources
from reviewqueue.core.access import OPERATOR
from reviewqueue.inboxes import actions
from reviewqueue.models import Inbox, Item, Sync
from reviewqueue.questions.model import RawQuestion
from reviewqueue.sources.base import Listed, PendingInterrupt, Rejected, Snapshot, Unavailable
from reviewqueue.sync import job as sync_job
from reviewqueue.worker import idle_polls, jobs

URL = "https://agents.invalid"
QUESTION = PendingInterrupt("fingerprint", RawQuestion("Pay 5?"), "id", "ask")


class Listing:
    """More inboxes and threads than a test has time to make on the real server."""

    def __init__(self, scene, target):
        self.scene, self.target = scene, target

    def threads(self, *, paused_only, offset, limit):
        self.scene.requests += 1
        self.scene.refuse(self.target)
        shown = [row for key, row in self.scene.threads if key == self.target.api_key]
        rows = [row for row in reversed(shown) if self.target.graph in ("", row.graph)]
        return [row for row in rows if row.status == "interrupted" or not paused_only][offset:][
            :limit
        ]

    def may_be_asking(self, listed):
        return listed.status == "interrupted"

    def read(self, key, back_to=()):
        return Snapshot(key, (), busy=False, checkpoint_id="1", pending=(QUESTION,))


class Scene(SimpleNamespace):
    def add(self, count, kind="langgraph", **settings):
        for n in range(first := Inbox.objects.count(), first + count):
            where = {"url": URL, "graph": f"graph-{n}"} if kind == "langgraph" else {}
            actions.add(OPERATOR, f"desk-{n}", actions.Settings(**where, **settings), kind)
        self.run_for(20)

    def change(self, graph, status="interrupted", key=""):
        number = f"{len(self.threads):04}"
        self.threads.append((key, Listed(number, status, number, graph, "")))

    def run_for(self, seconds):
        """Does what a worker would, and gives the number of passes."""
        passes = 0
        for _ in range(seconds):
            self.now += timedelta(seconds=1)
            self.polls.run()
            for job in jobs.claim_syncs():
                job.run(self.connections)
                passes += 1
        return passes


@pytest.fixture
def scene(db, monkeypatch):
    scene = Scene(threads=[], requests=0, refuse=lambda target: None)
    scene.now, scene.connections = timezone.now() + timedelta(minutes=5), jobs.Connections()
    scene.polls = idle_polls.IdlePolls(scene.connections.to)
    connect = sources.connect
    monkeypatch.setattr(timezone, "now", lambda: scene.now)
    monkeypatch.setattr(
        sources,
        "connect",
        lambda kind, to, store: Listing(scene, to) if to.url == URL else connect(kind, to, store),
    )
    for name in ("ASKING_SECONDS", "WAIT_SECONDS"):
        monkeypatch.setattr(idle_polls, name, 60)
    return scene


def test_more_idle_inboxes_take_no_more_requests_or_statements(scene):
    costs = []
    for more in (2, 12):
        scene.add(more)
        scene.add(more, "push")
        scene.requests = 0
        with CaptureQueriesContext(connection) as statements:
            assert scene.run_for(24) == 0
        costs.append((scene.requests, len(statements)))
    assert max(requests for requests, _ in costs) <= 3
    assert max(statements for _, statements in costs) <= 84
    assert not Sync.objects.filter(synced_at__lt=scene.now - sync_job.UNWATCHED_POLL)


@pytest.mark.parametrize("buried_under", [0, 2 * sync_job.POLL_PAGE])
@pytest.mark.parametrize("inboxes", [1, 3])
def test_a_question_arrives_within_one_poll_by_one_pass(scene, inboxes, buried_under):
    scene.add(inboxes)
    for count in (1, 2):
        scene.change("graph-0")
        for _ in range(buried_under):
            scene.change("another", "idle")
        assert scene.run_for(10) == 1
        assert Item.objects.count() == count


def test_a_key_vouches_only_for_what_it_is_shown(scene):
    scene.add(2, api_key="one")
    scene.add(2, api_key="two")
    scene.change("graph-3", key="two")
    scene.run_for(10)
    assert Item.objects.count() == 1

    actions.change(OPERATOR, Inbox.objects.get(slug="desk-0"), actions.Settings(api_key="three"))
    scene.run_for(12)
    scene.change("graph-0", key="three")
    scene.run_for(10)
    assert Item.objects.count() == 2


def test_an_outage_shows_within_one_poll(scene):
    def refuse(target):
        raise Unavailable("The deployment is unreachable.")

    scene.add(3)
    scene.refuse = refuse
    scene.run_for(10)
    assert not Sync.objects.filter(failure="")


def test_a_key_that_may_not_list_every_graph_still_syncs(scene):
    def refuse(target):
        if not target.graph:
            raise Rejected("No.", 403)

    scene.refuse = refuse
    scene.add(2)
    scene.change("graph-1")
    scene.run_for(10)
    assert (Item.objects.count(), Sync.objects.exclude(failure="").count()) == (1, 0)


def test_sweeps_and_watched_inboxes_keep_their_passes(scene):
    scene.add(2)
    Sync.objects.update(sweep_due_at=scene.now)
    assert scene.run_for(10) == 2
    sync_job.watch([Inbox.objects.first().pk])
    assert scene.run_for(10) == 10


def test_on_a_real_server_only_the_inbox_with_news_has_a_pass(open_desk, scene):
    first, _ = open_desk("ask"), open_desk("ask")
    scene.run_for(20)
    assert scene.run_for(10) == 0
    thread = first.agent.pause()
    assert scene.run_for(10) == 1
    assert first.item(thread)
