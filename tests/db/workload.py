"""A little of all the work that runs compiled queries. Each of them finds rows at some point."""

from collections import Counter
from contextlib import closing
from datetime import timedelta
from importlib import import_module
from pathlib import Path

import pytest
from django.utils import timezone

from reviewqueue import audit
from reviewqueue.core.access import OPERATOR
from reviewqueue.db.compiled import CompiledQuery
from reviewqueue.decisions import timers
from reviewqueue.decisions.decide import decide, end_thread
from reviewqueue.inboxes import actions, members, workflow
from reviewqueue.items import triage
from reviewqueue.items.queries import copies
from reviewqueue.lib.errors import Conflict
from reviewqueue.models import (
    Change,
    Channel,
    Decision,
    Delivery,
    Heartbeat,
    Hint,
    Item,
    Message,
    Notice,
    Oversight,
    SavedView,
    StartedRun,
    Sync,
    Thread,
)
from reviewqueue.policies import groups
from reviewqueue.questions.model import Answer
from reviewqueue.queue import changes
from reviewqueue.sources.base import Cause
from reviewqueue.sync import blocked
from reviewqueue.sync.queries import being_delivered, longest_unreadable
from reviewqueue.worker import jobs, queries
from tests.rig.cast import add_inbox, human_interrupt
from tests.rig.policies import add_policy

ROOT = Path(__file__).parents[2]
ACCEPT = [Answer("accept")]
DAY = timedelta(days=1)


def compiled_queries():
    paths = [*ROOT.glob("reviewqueue/**/queries.py"), *ROOT.glob("inbox/**/queries.py")]
    modules = (import_module(".".join(p.relative_to(ROOT).with_suffix("").parts)) for p in paths)
    return {each for m in modules for each in vars(m).values() if isinstance(each, CompiledQuery)}


def work(admin, reviewer, colleague):
    inbox = actions.add(OPERATOR, "desk", actions.Settings(), "push")
    for person in (reviewer, colleague):
        members.add(OPERATOR, inbox, person.name)
    groups.add(OPERATOR, "Finance", [colleague.name])
    workflow.save(OPERATOR, inbox, {"badges": ["depot"]})
    add_policy(inbox, actions=["wire"], approvals=2)
    api = admin.api()

    def ask(key, thread, action="pay"):
        body = {"key": key, "thread_id": thread, "payload": human_interrupt(action)}
        return api("POST", "/inboxes/desk/items", body | {"metadata": {"depot": "N"}}).json()["id"]

    first, wire, snoozed = ask("1", "a"), ask("2", "b", "wire"), ask("3", "c")
    ending, beside = ask("4", "d"), ask("5", "d")
    workflow.save(OPERATOR, inbox, {"badges": ["depot", "region"]})  # Stored items follow.
    decide(reviewer.actor, first, ACCEPT, None)
    decide(reviewer.actor, wire, ACCEPT, None)
    triage.snooze(reviewer.actor, snoozed, timedelta(hours=1))
    triage.comment(reviewer.actor, wire, "Checked.")
    change = Change.objects.create(inbox=inbox)
    changes.take()
    change.delete()
    _leave_work_for_the_worker(inbox, snoozed)
    with closing(jobs.Connections()) as connections:
        for job in [*jobs.claim_deliveries(Counter()), *jobs.claim_syncs()]:
            job.run(connections)
    end_thread(admin.actor, ending, None)
    with pytest.raises(Conflict, match="is ending this thread"):
        decide(reviewer.actor, beside, ACCEPT, None)
    _as_if_asked_again(first)
    second = ask("6", "a")
    _add_troubles(reviewer)
    for person in (colleague, reviewer):
        client = person.client()
        for item in (second, first, wire):
            assert client.get(f"/items/{item}/?inbox=all").status_code == 200
    form = {"version": Item.objects.get(pk=second).version, "send": "0"}
    assert client.post(f"/items/{second}/answer/?inbox=all", form).status_code == 303
    assert api("GET", "/items").status_code == 200
    assert client.get(f"/refresh/?item={wire}").status_code == 200
    assert client.get(f"/items/{wire}/").status_code == 200
    changes.take()


def _leave_work_for_the_worker(inbox, item_id):
    now = timezone.now()
    Hint.objects.create(inbox=inbox, thread_key="gone", failure="Gone.", failing_since=now)
    longest_unreadable(inbox.pk)
    thread = Thread.objects.filter(items=item_id)
    thread.update(blocked_by=Cause.STATE_WRITE, blocked_since=now, blocked_until=now + DAY)
    blocked.digest(inbox.pk)
    thread.update(blocked_by="", blocked_since=None, blocked_until=None)
    Oversight.objects.update(wake_at=now)
    timers.fire_due()
    Delivery.objects.update(effects_due_at=now, copy_id="copied")
    being_delivered(tuple(Delivery.objects.values_list("thread", flat=True)))
    channel = Channel.objects.create(inbox=inbox)
    Message.objects.create(channel=channel)
    Notice.objects.create(channel=channel, item_id=item_id, noted_at=now)
    run = StartedRun.objects.create(inbox=inbox, request=audit.keep({}))
    queries.any_effects_due(now), queries.any_notices(now)
    queries.any_messages(), queries.any_unsettled_runs()
    channel.delete(), run.delete()
    Delivery.objects.update(effects_due_at=None, copy_id="")
    later = now + timedelta(seconds=1)
    Sync.objects.update(synced_at=now, due_at=later, sweep_due_at=now + DAY)
    queries.idle_inboxes_due(now, now, later)
    Sync.objects.update(due_at=now, sweep_due_at=now)


def _as_if_asked_again(item_id):
    Delivery.objects.filter(item=item_id).update(copy_id="copy")
    copies(Item.objects.get(pk=item_id).thread_id, "copy")


def _add_troubles(reviewer):
    """Rows that only a deployment in trouble, or a running worker, would leave."""
    now, polled = timezone.now(), add_inbox("polled", "https://agents.invalid")
    Sync.objects.filter(inbox=polled).update(due_at=now + timedelta(days=1))
    Hint.objects.create(inbox=polled, thread_key="t", failure="Gone.", failing_since=now)
    Heartbeat.objects.create(worker="worker", seen_at=now)
    Decision.objects.filter(user=reviewer.user).update(unread_outcome=True)
    SavedView.objects.create(user=reviewer.user, name="Mine", query="view=mine")
