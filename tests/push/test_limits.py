"""An agent that pushes in a loop."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import connection
from django.db.models import F
from django.test.utils import CaptureQueriesContext

from reviewqueue.core.access import OPERATOR
from reviewqueue.models import AuditEvent, Inbox, Item, Notice, PushCount, Thread
from reviewqueue.notifications import audience, channels
from reviewqueue.push import rows
from reviewqueue.queue import changes
from tests.push.agents import YES, Agent, open_push_desk

LIMITS = ["pushes_per_hour", "max_open_items"]


def set_limit(cast, **limits):
    return cast.admin.api()("PATCH", "/inboxes/cargo", limits)


def statuses(agent, *keys):
    return [agent.post(key).status_code for key in keys]


def told():
    events = AuditEvent.objects.filter(kind="inbox.limit_reached").order_by("sequence")
    return [event.facts() for event in events]


@pytest.mark.parametrize("limit", LIMITS)
def test_a_new_item_past_a_limit_is_refused_until_an_admin_raises_it(desk, cast, limit):
    set_limit(cast, **{limit: 2})
    assert statuses(desk.agent, "a", "b") == [201, 201]

    refusal = desk.agent.post("c")
    assert (refusal.status_code, refusal["Retry-After"]) == (429, "30")
    assert "limit of 2 " in refusal.json()["detail"]
    assert limit in refusal.json()["detail"]
    assert Item.objects.count() == Thread.objects.count() == 2

    set_limit(cast, **{limit: 3})
    assert statuses(desk.agent, "c", "d") == [201, 429]
    change = AuditEvent.objects.filter(kind="inbox.changed").last().facts()
    assert change[limit] == {"from": 2, "to": 3}


@pytest.mark.parametrize("limit", LIMITS)
def test_repeating_waiting_withdrawing_and_other_agents_are_never_refused(desk, cast, limit):
    set_limit(cast, **{limit: 1})
    item = desk.agent.ask("a")
    assert statuses(desk.agent, "b", "a", "a") == [429, 200, 200]
    assert desk.agent.answer(item)["status"] == "open"
    assert statuses(Agent(desk.inbox, "another"), "b") == [201]
    assert desk.agent.withdraw(item) == 204


def test_an_answered_withdrawn_or_replaced_item_makes_room(desk, cast):
    set_limit(cast, max_open_items=1)
    desk.decide(desk.agent.ask("a"), YES)
    desk.agent.withdraw(desk.agent.ask("b"))
    desk.agent.ask("c")
    desk.agent.ask("c", "Something else? (yes/no)")
    assert statuses(desk.agent, "d") == [429]


def test_items_from_before_there_were_limits_count_as_open(desk, cast):
    statuses(desk.agent, "a", "b")
    PushCount.objects.all().delete()
    set_limit(cast, max_open_items=2)
    assert statuses(desk.agent, "c", "d") == [429, 429]


@pytest.mark.parametrize("hours", [-1, 2], ids=["an hour later", "the clock stepped back"])
def test_the_rate_starts_afresh(desk, cast, hours):
    set_limit(cast, pushes_per_hour=1)
    desk.agent.withdraw(desk.agent.ask("a"))
    assert statuses(desk.agent, "b") == [429]
    PushCount.objects.update(hour_began_at=F("hour_began_at") + timedelta(hours=hours))
    assert statuses(desk.agent, "b", "c") == [201, 429]


def test_admins_are_told_once_and_until_they_change_the_limit(desk, cast):
    given = channels.Settings("ops", "json://127.0.0.1:9/", ["limited"])
    channels.add(OPERATOR, desk.inbox, "apprise", given)
    set_limit(cast, max_open_items=1)
    statuses(desk.agent, "a", "b", "c")
    PushCount.objects.update(refused_at=F("refused_at") - timedelta(hours=23))
    statuses(desk.agent, "d")

    sentence = "agent has reached its limit of 1 open items in cargo"
    assert told() == [{"limit": "max_open_items", "value": 1}]
    assert list(audience.wanted(desk.inbox.channels.get())) == [Notice.objects.get()]
    assert sentence in cast.admin.client().get("/").text
    assert sentence in cast.admin.api()("GET", "/inboxes/cargo").json()["limit_notices"][0]
    assert sentence not in cast.reviewer.client().get("/").text

    assert set_limit(cast, max_open_items=2).json()["limit_notices"] == []
    statuses(desk.agent, "b", "c")
    assert [each["value"] for each in told()] == [1, 2]


def test_a_refusal_is_told_while_the_agents_newest_question_has_no_item_yet(desk, cast):
    set_limit(cast, pushes_per_hour=1)
    following = rows.of_item(desk.agent.ask()).get()
    following.pk, following.interrupt_id, following.digest, following.key_digest = None, *"abc"
    following.save()
    assert (statuses(desk.agent, "next"), len(told())) == ([429], 1)


def test_open_pages_hear_that_a_limit_was_reached(desk, cast):
    set_limit(cast, max_open_items=1)
    desk.agent.ask("a")
    _, before = changes.take()
    desk.agent.post("b")
    assert {fact[0] for fact in changes.take()[1] - before} == {desk.inbox.pk}


def test_below_its_limits_a_push_counts_no_items(desk):
    desk.agent.ask("a")
    with CaptureQueriesContext(connection) as queries:
        desk.agent.ask("b")
    statements = [each["sql"] for each in queries]
    assert sum("pushcount" in each for each in statements) == 3
    assert not any("COUNT(" in each for each in statements)


@pytest.mark.parametrize("limit", LIMITS)
def test_pushes_at_once_cannot_pass_a_limit_together(transactional_db, cast, limit):
    agent = open_push_desk(cast, **{limit: 3}).agent

    def push(number):
        try:
            return agent.post(f"key-{number}").status_code
        finally:
            connection.close()

    with ThreadPoolExecutor(8) as pool:
        assert sorted(pool.map(push, range(8))) == [201] * 3 + [429] * 5
    assert len(told()) == 1


def test_a_limit_that_cannot_be_used_is_refused(desk, cast, inbox):
    for bad in (0, -1, 10**12):
        assert set_limit(cast, pushes_per_hour=bad).status_code == 422
    reply = cast.admin.api()("PATCH", f"/inboxes/{inbox.slug}", {"max_open_items": 5})
    assert "agents push to" in reply.json()["detail"]
    assert set(Inbox.objects.values_list(*LIMITS)) == {(20_000, 10_000)}
