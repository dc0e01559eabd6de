from datetime import timedelta

import pytest
from django.db.models import F

from reviewqueue.delivery import recovery
from reviewqueue.delivery.job import DeliveryJob
from reviewqueue.models import Delivery
from tests.faults.proxy import Proxy
from tests.faults.site import says


class Scene:
    """One paused thread behind a proxy, with the worker's visits made one at a time."""

    def __init__(self, desk, proxy, input):
        self.desk, self.proxy, self.agent = desk, proxy, desk.agent
        self.thread = desk.pause(input)
        self.item = desk.items(self.thread)[0]
        self.deliver = desk.deliver

    def visit(self):
        """Without waiting out a Retry-After either."""
        self.desk.connections.to(self.desk.inbox)._rest = (0.0, "")
        self.desk.visit()

    def decide(self, text="yes"):
        return self.desk.decide(self.item, says(text))

    def remedy(self, name, by=None):
        actor = (by or self.desk.cast.reviewer).actor
        recovery.REMEDIES[name](actor, self.item.pk, self.delivery.pk)

    def let_pass(self, seconds):
        Delivery.objects.update(missing_since=F("missing_since") - timedelta(seconds=seconds))

    def lose(self, fault):
        """Sends into that fault, and looks for the request until it is unknown."""
        self.proxy.stage("send", fault)
        self.visit()
        self.visit()
        self.let_pass(30)
        self.visit()
        assert self.status == "unknown"

    @property
    def delivery(self):
        return self.item.deliveries.order_by("pk").last()

    @property
    def status(self):
        self.item.refresh_from_db()
        return self.item.status

    @property
    def answers(self):
        self.agent.wait(self.thread)
        return self.agent.answers(self.thread)


@pytest.fixture
def open_scene(open_desk, deployment):
    with Proxy(deployment.url) as proxy:
        yield lambda graph, input=None: Scene(open_desk(graph, proxy.url), proxy, input)


@pytest.fixture
def scene(open_scene):
    return open_scene("ask")


@pytest.fixture
def after_the_read(monkeypatch):
    """Has something happen once, just as a worker has finished reading the thread."""
    read, actions = DeliveryJob._gather, []

    def read_and_act(*arguments):
        evidence = read(*arguments)
        while actions:
            actions.pop()()
        return evidence

    monkeypatch.setattr(DeliveryJob, "_gather", read_and_act)
    return actions.append
