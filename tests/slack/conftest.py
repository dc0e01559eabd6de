"""The real SDK, pointed at the stand-in. No test has any other address for Slack."""

import threading
from contextlib import contextmanager
from datetime import timedelta

import pytest
from django.db.models import F

from reviewqueue.core.access import OPERATOR
from reviewqueue.inboxes import actions
from reviewqueue.models import Notice
from reviewqueue.notifications import personal
from reviewqueue.policies import assigning
from reviewqueue.slack import envelopes, links
from reviewqueue.slack.socket_mode import Connection
from reviewqueue.worker import jobs
from tests.rig.desk import eventually, run_jobs
from tests.slack.stand_in import APP_TOKEN, BOT_TOKEN, TEAM, standing_in

SITE = "https://inbox.example.com"
FIRST, SECOND = "U0FIRST", "U0SECOND"  # reviewer-1 and reviewer-2.


@pytest.fixture
def slack(transactional_db, settings, monkeypatch):
    for name in ("HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy"):
        monkeypatch.delenv(name, raising=False)  # The SDK would use one even for loopback.
    with standing_in() as stand_in:
        settings.SLACK_API_URL, settings.PUBLIC_URL = stand_in.api_url, SITE
        settings.SLACK_BOT_TOKEN, settings.SLACK_APP_TOKEN = BOT_TOKEN, APP_TOKEN
        yield stand_in
    assert stand_in.faults == []


@contextmanager
def connected(slack, count=1):
    """That many workers' connections, and nothing else of a worker."""
    stopping = threading.Event()
    for _ in range(count):
        threading.Thread(target=Connection(stopping).run, daemon=True).start()
    try:
        eventually(lambda: len(slack.sockets) == count, "the connections")
        yield
    finally:
        stopping.set()  # Not waited for: the SDK takes seconds to close.


@pytest.fixture
def press(slack, monkeypatch):
    """Sends clicks to two workers in turn, and gives what the person was told once all are done."""
    done, receive = threading.Semaphore(0), envelopes.receive

    def counted(kind, payload, acknowledge):
        try:
            receive(kind, payload, acknowledge)
        finally:
            if payload.get("type") == "block_actions":
                done.release()

    def send(*clicks):
        slack.private.clear()
        assert [slack.send("interactive", click) for click in clicks] == [None] * len(clicks)
        assert all(done.acquire(timeout=60) for _ in clicks)
        return " ".join(words for _, words in slack.private)

    monkeypatch.setattr(envelopes, "receive", counted)
    with connected(slack, 2):
        yield send


def link(person, member_id, pace="at_once"):
    links.propose(links.start(person.user), links.Member(TEAM, member_id), "acme", person.name)
    links.confirm(person.actor, f"{TEAM}/{member_id}")
    personal.choose(person.actor, person.user, personal.Choices({"slack": pace}))


def send_all():
    """What a worker would do in its next few seconds."""
    Notice.objects.update(noted_at=F("noted_at") - timedelta(days=2))
    run_jobs(jobs.claim_notifications())
    for _ in range(30):
        if not (claimed := list(jobs.claim_slack_posts())):
            return
        run_jobs(claimed)
    pytest.fail("The posts never came to rest.")


@pytest.fixture
def told(slack, cast, inbox, make_item):
    """Makes an item that is reviewer-1's, and gives it with their message."""
    actions.change(OPERATOR, inbox, actions.Settings(decide_in_slack=True))
    link(cast.reviewer, FIRST)

    def tell(*arguments, item=None, **options):
        item, before = item or make_item(*arguments, **options), len(slack.to(FIRST))
        assigning.assign(cast.admin.actor, item.pk, "reviewer-1")
        send_all()
        [message] = slack.to(FIRST)[before:]
        return item, message

    return tell
