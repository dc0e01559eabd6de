from contextlib import ExitStack
from datetime import timedelta

import pytest
from django.db.models import F

from reviewqueue.core.access import OPERATOR
from reviewqueue.delivery import recovery
from reviewqueue.inboxes import workflow
from reviewqueue.models import Delivery
from tests.delivery.stages.stages import APPROVE, stage
from tests.faults.proxy import Proxy


class Wait:
    """One thread at a waiting stage, behind a proxy."""

    def __init__(self, desk, proxy, **changes):
        self.desk, self.proxy, self.agent = desk, proxy, desk.agent
        self.define(**changes)
        self.start()

    def define(self, **changes):
        workflow.save(OPERATOR, self.desk.inbox, {"stages": [stage(**changes)]})

    def start(self, **state):
        self.thread = self.desk.pause({"amount": 5} | state)

    @property
    def item(self):
        return self.desk.items(self.thread, status=None)[-1]

    def statuses(self):
        """Of all the thread's items, after a sync."""
        self.desk.sync()
        return [item.status for item in self.desk.items(self.thread, status=None)]

    def decide(self, answer=APPROVE):
        self.desk.decide(self.item, answer)

    def answer(self, answer=APPROVE):
        self.decide(answer)
        self.desk.deliver()

    def visit_until_unknown(self):
        self.desk.visit()
        Delivery.objects.update(missing_since=F("missing_since") - timedelta(seconds=30))
        self.desk.visit()
        assert self.item.status == "unknown"

    def remedy(self, name):
        delivery = self.item.deliveries.latest("pk")
        recovery.REMEDIES[name](self.desk.cast.admin.actor, self.item.pk, delivery.pk)

    def write(self, **values):
        """As another client would."""
        self.agent.client.threads.update_state(self.thread, values)

    def run(self, **input):
        self.agent.client.runs.wait(self.thread, self.agent.id, input=input)
        self.agent.wait(self.thread)

    @property
    def state(self):
        self.agent.wait(self.thread)
        return self.agent.state(self.thread)["values"]

    @property
    def acted_on(self):
        self.agent.wait(self.thread)
        return self.agent.answers(self.thread)


@pytest.fixture
def open_wait(open_desk, deployment):
    with ExitStack() as stack:

        def open_one(graph="stage_routed", **changes):
            proxy = stack.enter_context(Proxy(deployment.url))
            return Wait(open_desk(graph, proxy.url), proxy, **changes)

        yield open_one
