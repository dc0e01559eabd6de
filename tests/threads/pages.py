"""A thread's pages, as the test client uses them."""

import html
import re

from django.urls import reverse

from reviewqueue.models import AuditEvent
from tests.graphs.narrator import gate
from tests.rig.desk import eventually


def url(desk, name, thread=None):
    return reverse(name, args=[desk.inbox.slug, *([thread] if thread else [])])


def words(response):
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", response.text)).split())


class Confirmation:
    def __init__(self, person, path):
        self.client, self.path = person.client(), path
        self.page = self.client.get(path)
        assert self.page.status_code == 200, words(self.page)
        self.fields = dict(re.findall(r'type="hidden" name="(\w+)" value="(.*?)"', self.page.text))

    def send(self, **typed):
        return self.client.post(self.path, self.fields | typed)


def recorded():
    events = AuditEvent.objects.filter(kind__startswith="thread.").order_by("sequence")
    return [event.kind.removeprefix("thread.") for event in events]


def checkpoint_of(desk, thread):
    return desk.agent.state(thread)["checkpoint"]["checkpoint_id"]


def rewinding(desk, thread, checkpoint):
    return f"{url(desk, 'rewind_thread', thread)}?checkpoint={checkpoint}"


def delivered(desk, **run_options):
    """A thread that has finished after its question was answered here, and that item."""
    thread = desk.pause({"payload": "Pay it? (yes/no)"}, **run_options)
    desk.decide(desk.item(thread), {"choice": "yes"})
    desk.deliver()
    desk.agent.wait(thread)
    return thread, desk.item(thread, "delivered")


def set_working(desk, **more):
    """A narrator's thread whose question was answered here, and which waits in its node `work`."""
    thread = desk.pause({"payload": "Pay it? (yes/no)", **more})
    item = desk.item(thread)
    desk.decide(item, {"choice": "yes"})
    desk.visit()

    def working():
        state = desk.agent.state(thread)
        inner = [task["state"] for task in state["tasks"] if task["state"]]
        return ["work"] in [each["next"] for each in (state, *inner)]

    eventually(working, "the node `work` to start")
    return thread, item


def let_finish(desk, thread):
    gate(desk.agent.records, thread).touch()
    desk.agent.wait(thread)
