"""Every expected figure here is worked out by hand from the rows that the test makes."""

import html
import itertools
import re
from datetime import UTC, datetime, time, timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from reviewqueue import audit
from reviewqueue.core.access import OPERATOR
from reviewqueue.inboxes import actions as inbox_actions
from reviewqueue.insights.figures import Figures, Wait
from reviewqueue.insights.rates import Rates
from reviewqueue.models import DecidedPart, Decision, Item, NamedAction, Oversight, Thread
from reviewqueue.policies import actions as policy_actions


class Past:
    """Writes rows at hours counted from the start of a period of three days that ends today."""

    def __init__(self, inbox):
        self.inbox, self.today = inbox, timezone.now().date()
        self.start = datetime.combine(self.today - timedelta(days=2), time(), UTC)
        self.thread = Thread.objects.create(inbox=inbox, deployment=inbox.slug, key="t")
        self.numbers = itertools.count()

    def at(self, hours):
        return None if hours is None else self.start + timedelta(hours=hours)

    def item(self, asked, closed=None, actions=("pay",), **fields):
        item = Item.objects.create(
            inbox=self.inbox,
            thread=self.thread,
            fingerprint=next(self.numbers),
            recognised=True,
            asked_at=self.at(asked),
            closed_at=self.at(closed),
            **{"status": "open" if closed is None else "delivered"} | fields,
        )
        NamedAction.objects.bulk_create(NamedAction(item=item, name=name) for name in actions)
        return item

    def decision(self, item, at=None, verdict="accepted", actor="first", **fields):
        made = Decision.objects.create(
            item=item,
            inbox=self.inbox,
            actor=actor,
            verdict=verdict,
            item_verdict=verdict,
            content=audit.keep({}),
            created_at=self.at(at) or item.closed_at,
            **{"via": "browser", "action": "answer", "outcome": "delivered"} | fields,
        )
        DecidedPart.objects.bulk_create(
            DecidedPart(
                decision=made, position=n, action=each.name, verdict=verdict, item_verdict=verdict
            )
            for n, each in enumerate(item.actions.all())
        )
        return made

    def figures(self):
        return Figures([self.inbox.pk], 3, self.today)


@pytest.fixture
def past(inbox):
    return Past(inbox)


@pytest.fixture
def elsewhere(inbox):
    """An inbox with no members, whose rows must show in no figure of the other."""
    given = inbox_actions.Settings(name="Cargo", url="https://cargo.invalid")
    other = Past(inbox_actions.add(OPERATOR, "cargo", given))
    other.decision(other.item(1, 2, ["load_zebra"]), actor="keeper")
    Oversight.objects.create(item=other.item(1), missed_at=other.at(3))
    return other


def test_the_backlog_and_missed_deadlines_are_counted_by_utc_day(past, elsewhere):
    past.item(-90, -1)  # Over before the period.
    past.item(2, 3)  # Open at no day's end.
    past.item(5, status="failed", jammed=True)  # Never open.
    late = [past.item(-90), past.item(-5, 24), past.item(23.99, 48.01), past.item(48)]
    for item, missed in zip(late, (-0.01, 0, 47.99, None), strict=True):
        Oversight.objects.create(item=item, missed_at=past.at(missed))

    figures = past.figures()

    assert figures.backlog == [3, 2, 2]
    assert figures.missed == [1, 1, 0]


def test_waits_run_to_the_last_persons_answer(past, elsewhere):
    for minutes in range(1, 22):
        past.decision(past.item(10 - minutes / 60, 10))
    staged = past.item(40, 48)
    past.decision(staged, 41, completed_by=past.decision(staged))
    past.decision(past.item(46, 48))
    past.decision(past.item(30), 31, outcome="collecting")
    past.decision(past.item(30), 31, outcome="not_sent")
    past.decision(past.item(30, 31), via="policy")
    past.decision(past.item(-30, -1))

    figures = past.figures()

    # Of 1 to 21 minutes, the 11th and the 20th. Of 2 and 8 hours, their mean and the 2nd.
    assert figures.waits == [Wait(21, 660, 1200), None, Wait(2, 5 * 3600, 8 * 3600)]
    # Of all 23, the 12th and the 22nd.
    assert figures.wait == Wait(23, 720, 2 * 3600)


def test_rates_count_items_by_action_and_approvals_by_reviewer(past, elsewhere):
    staged = past.item(1, 3)
    past.decision(staged, 2, completed_by=past.decision(staged, actor="second"))
    past.decision(past.item(1, 2, ["pay", "mail"]), verdict="edited")
    past.decision(past.item(1, 2, ["mail"]), verdict="other")
    past.decision(past.item(1, 2), verdict="refused", action="end_thread")
    past.decision(past.item(1, 2, jammed=True), verdict="refused", action="end_thread")
    past.decision(past.item(1, 2, [""]))
    past.decision(past.item(1), 2, actor="second", outcome="collecting")
    past.decision(past.item(1), 2, actor="second", outcome="not_sent")
    past.decision(past.item(1, 1), actor="(policy Small, version 1)", via="policy")

    figures = past.figures()

    assert figures.by_action == [
        Rates("pay", 3, 1, 1, 1, 0, 3, 2, past.inbox.pk),
        Rates("mail", 2, 0, 1, 0, 1, 2, 2, past.inbox.pk),
        Rates("(no action)", 1, 1, 0, 0, 0, 1, 0, past.inbox.pk),
    ]
    assert figures.by_reviewer == [
        Rates("first", 6, 2, 2, 1, 1, 5, 3),
        Rates("second", 2, 2, 0, 0, 0, 2, 0),
    ]
    assert figures.by_policy == [Rates("(policy Small, version 1)", 1, 1, 0, 0, 0, 1, 0)]
    assert figures.decided_by_policies == 1


def test_the_page_keeps_to_ones_inboxes_and_drafts_a_policy_for_a_routine_action(
    cast, past, elsewhere
):
    admin, reviewer = cast.admin.client(), cast.reviewer.client()

    def drafts(client):
        with CaptureQueriesContext(connection) as queries:
            page = client.get("/insights/")
        return re.findall(r'class="draft" href="([^"]+)"', page.text), len(queries)

    _, queries_at_first = drafts(admin)
    past.decision(past.item(1, 2, []))
    DecidedPart.objects.bulk_create(  # One click is one trial, however many calls it approves.
        DecidedPart(
            decision=Decision.objects.latest("pk"),
            position=n,
            action="many",
            verdict="accepted",
            item_verdict="accepted",
        )
        for n in range(60)
    )
    samples = [("tag & file", 59, 0), ("pay", 19, 1), ("rare", 58, 0), ("(erased)", 59, 0)]
    for action, accepted, edited in samples:
        for verdict in ["accepted"] * accepted + ["edited"] * edited:
            past.decision(past.item(1, 2, [action]), verdict=verdict, actor=action)
    [link], queries = drafts(admin)
    draft = admin.get(html.unescape(link)).context["definition"]

    assert queries == queries_at_first
    bounds = re.findall(r'class="bound"[^>]*>([^<]*)', reviewer.get("/insights/").text)
    assert bounds == ["95%", "", "5%", "5.1%", "21.6%"]
    assert (draft.actions, draft.automatic.dry_run) == (("tag & file",), True)
    assert drafts(reviewer)[0] == []
    assert "load_zebra" in admin.get("/insights/").text
    assert "load_zebra" not in admin.get("/insights/?inbox=payments&days=7").text
    assert not re.search("load_zebra|keeper|Cargo", reviewer.get("/insights/?days=x").text)
    assert reviewer.get("/insights/?inbox=cargo").status_code == 404
    policy_actions.save(
        OPERATOR, past.inbox, {"name": "A", "actions": ["tag & file"], "approvals": 1}
    )
    assert drafts(admin)[0] == []
