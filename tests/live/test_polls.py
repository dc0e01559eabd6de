"""A service polls its paused threads with runs that give no input."""

from reviewqueue.models import Oversight
from tests.live.steps import statuses
from tests.rig.policies import add_policy


def test_a_poll_keeps_the_item_with_its_approvals_and_deadline(open_desk, cast):
    desk = open_desk("ask")
    add_policy(desk.inbox, approvals=2, deadline={"after": "1h"})
    thread = desk.pause({"payload": "Release the hold? (yes/no)"})
    item = desk.item(thread)
    desk.decide(item, {"choice": "yes"})
    progress = Oversight.objects.values_list("item", "item__asked_at", "approvals_given", "due_at")
    before = progress.get()

    for _ in range(2):
        desk.agent.client.runs.create(thread, desk.agent.id, input=None)
        desk.sync(sweep=False)  # Perhaps while it runs.
        desk.agent.wait(thread)
        desk.sync(sweep=False)
    assert (progress.get(), len(desk.agent.runs(thread))) == (before, 3)
    desk.decide(item, {"choice": "yes"}, by=cast.colleague)
    desk.deliver()

    assert (desk.agent.answers(thread), statuses(desk, thread)) == (["yes"], ["delivered"])
