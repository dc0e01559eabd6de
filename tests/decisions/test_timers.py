"""Routing, deadlines and automatic decisions."""

from concurrent import futures
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import timedelta
from threading import Barrier

import pytest
from django.db import IntegrityError, OperationalError, connection
from django.utils import timezone

from reviewqueue.core.access import OPERATOR
from reviewqueue.decisions import decide as decisions
from reviewqueue.decisions import timers
from reviewqueue.delivery import recovery
from reviewqueue.inboxes import actions
from reviewqueue.items import backlog, triage
from reviewqueue.lib.errors import Conflict
from reviewqueue.models import AuditEvent, Decision, Handling, Item, Oversight
from reviewqueue.policies import actions as policy_actions
from reviewqueue.policies import assigning, automatic, enforce, updating
from reviewqueue.questions.model import Answer
from reviewqueue.queue import counters
from reviewqueue.sync import mirror
from tests.policies.answering import ACCEPT, answer, edit, on_its_way, outcomes, shown, status
from tests.rig.cast import human_interrupt, settle
from tests.rig.desk import eventually
from tests.rig.policies import TWO_STAGES, add_managers_and_directors, add_policy, age_timers, wait

APPROVE, REFUSE = {"verdict": "approve"}, {"verdict": "refuse", "text": "Nobody answered"}


def kinds(item):
    return list(
        item.events.exclude(kind="policy.applied").order_by("pk").values_list("kind", flat=True)
    )


def test_routing_assigns_once_and_sets_the_order_of_the_queue(cast, inbox, make_item):
    earlier, usual = make_item(human_interrupt("wire")), make_item()
    policy = add_policy(inbox, actions=["wire"], assign_to="reviewer-2", priority=10)
    later = make_item(human_interrupt("wire"))

    def order():
        return [each["id"] for each in cast.admin.api()("GET", "/items").json()["items"]]

    assert order() == [earlier.pk, later.pk, usual.pk]
    assert Handling.objects.filter(assignee=cast.colleague.user).count() == 2
    assigning.assign(cast.admin.actor, later.pk, "")
    add_policy(inbox, "Another", require_reason=True)
    assert Handling.objects.get(item=later).assignee is None
    policy_actions.remove(OPERATOR, inbox, policy.pk)
    assert order() == [earlier.pk, usual.pk, later.pk]


def test_an_item_that_changes_inbox_drops_what_the_old_policies_gave_it(inbox, make_item):
    add_policy(inbox, priority=10, approvals=2, deadline={"after": "1h", "default": REFUSE})
    item = make_item(graph="refund")
    assert Item.objects.get().priority == 10

    refunds = actions.add(OPERATOR, "refunds", actions.Settings(url=inbox.url, graph="refund"))
    wait(hours=2)

    item.refresh_from_db()
    assert (item.inbox, item.status, item.priority) == (refunds, "open", 0)
    assert (item.oversight.approvals_needed, item.oversight.due_at) == (0, None)


def test_a_deadline_escalates_and_then_gives_its_default(cast, inbox, make_item):
    add_managers_and_directors()
    deadline = {"after": "1h", "escalate_to": "directors", "default": REFUSE, "default_after": "2h"}
    add_policy(inbox, "Desk", deadline=deadline, approvals=2, require_reason=True)
    item = make_item()
    triage.snooze(cast.reviewer.actor, item.pk, timedelta(days=7))

    wait(minutes=59)
    assert shown(cast.admin, item)["due_at"]
    assert kinds(item) == ["item.snoozed"]
    wait(hours=9)  # The workers were down, and the directors still get their two hours.
    wait(minutes=119)
    assert kinds(item)[1:] == ["item.overdue", "item.assigned"]
    assert "Overdue by" in cast.colleague.client().get("/?inbox=all&view=mine").text
    wait(minutes=2)

    assert outcomes(item) == [("(policy Desk, version 1)", "pending")]
    assert on_its_way(item) == [{"type": "ignore", "args": None}]
    assert item.decisions.get().content.read()["reason"] == "Nobody answered"


def test_an_escalated_item_stays_with_those_whose_turn_it_is(cast, inbox, make_item):
    add_managers_and_directors()
    add_policy(inbox, stages=TWO_STAGES, deadline={"after": "1h", "escalate_to": "directors"})
    item = make_item()

    def in_mine():
        pages = [each.client().get("/?inbox=all&view=mine") for each in people]
        counted = [counters.counts([inbox.pk], each.user.pk)[inbox.pk, "mine"] for each in people]
        assert counted == [len(page.context["rows"]) for page in pages]
        return counted

    people = cast.reviewer, cast.colleague
    assert in_mine() == [1, 0]
    wait(hours=2)
    assert in_mine() == [1, 1]
    answer(cast.reviewer, item, ACCEPT)
    assert in_mine() == [0, 1]


@pytest.mark.parametrize("then", ["claims again", "releases"])
def test_a_default_answer_waits_for_one_claim(cast, inbox, make_item, then):
    add_policy(inbox, deadline={"after": "1h", "default": REFUSE})
    item = make_item()
    wait(minutes=59)
    triage.claim(cast.colleague.actor, item.pk)

    wait(minutes=10)
    assert status(item) == "open"
    if then == "releases":
        triage.release(cast.colleague.actor, item.pk)
        wait(seconds=1)
    else:
        triage.claim(cast.colleague.actor, item.pk)
        wait(minutes=6)

    assert status(item) == "decided"


def test_whoever_had_approved_is_told_of_a_default_refusal(cast, inbox, make_item):
    add_policy(inbox, approvals=2, deadline={"after": "1h", "default": REFUSE})
    answer(cast.reviewer, item := make_item(), ACCEPT)

    wait(hours=2)
    settle(item.deliveries.get(), "delivered")

    assert "was not sent" in cast.reviewer.client().get("/?inbox=all").text


def test_a_default_approval_never_gets_round_people_or_doubt(cast, inbox, make_item):
    deadline = {"after": "1h", "default": APPROVE}
    add_policy(inbox, deadline=deadline, actions=["pay"], when="args.amount < 1000")
    add_policy(inbox, "Four eyes", approvals=2, when="has(args.abroad)")
    plain = make_item()
    spared = [
        make_item(human_interrupt(args={"amount": 5, "abroad": True})),
        make_item(human_interrupt(args={"sum": 5})),
        make_item(human_interrupt("pay") + human_interrupt("delete_file")),
        make_item({"action": "pay", "amount": 5}),
    ]
    answer(cast.reviewer, spared[0], ACCEPT)
    large = add_policy(inbox, "Large", approvals=2, when="has(args.amount) && args.amount > 1000")
    spared.append(make_item())
    answer(cast.reviewer, spared[-1], edit(amount=5000))
    policy_actions.remove(OPERATOR, inbox, large.pk)

    wait(hours=1)
    wait(hours=1)

    assert status(plain) == "decided"
    for item in spared:
        assert (status(item), kinds(item).count("policy.left_to_people")) == ("open", 1)


def test_a_default_waits_for_someone_who_undid_and_never_follows_a_doubtful_send(
    cast, inbox, make_item
):
    add_policy(inbox, deadline={"after": "1h", "default": APPROVE})
    undone, doubtful = make_item(), make_item()
    decision = decisions.decide(cast.reviewer.actor, undone.pk, [Answer("ignore")], None)
    decisions.decide(cast.reviewer.actor, doubtful.pk, [Answer("ignore")], None)
    wait(hours=2)
    assert Decision.objects.count() == 2

    recovery.withdraw(cast.reviewer.actor, undone.pk, decision.pk)
    doubtful.deliveries.update(state="unknown", sent_at=timezone.now(), due_at=None)
    Item.objects.filter(pk=doubtful.pk).update(status="unknown")
    recovery.reopen(cast.reviewer.actor, doubtful.pk, doubtful.deliveries.get().pk)
    wait(seconds=30)
    assert status(undone) == "open"
    wait(seconds=31)

    assert (status(undone), status(doubtful)) == ("decided", "open")


def test_a_deadline_fires_once_among_workers_and_never_beside_a_person(
    transactional_db, cast, inbox, make_item
):
    add_policy(inbox, deadline={"after": "1h", "default": APPROVE})
    items = [make_item() for _ in range(6)]
    age_timers(hours=1)
    start = Barrier(4)

    def refuse_from_the_end():
        for item in reversed(items[1:]):
            try:
                decisions.decide(cast.reviewer.actor, item.pk, [Answer("ignore")], None)
            except Conflict:
                continue

    def at_once(work):
        start.wait()
        try:
            work()
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(at_once, [refuse_from_the_end, *[timers.fire_due] * 3]))

    for item in items:
        by_policy = item.decisions.get().via == "policy"
        assert kinds(item) == ["item.overdue"] * by_policy + ["decision.made"]
    assert items[0].decisions.get().via == "policy"


def test_automatic_decisions_take_only_what_is_surely_theirs(cast, inbox, make_item):
    claimed = make_item(human_interrupt("look_up"))
    triage.claim(cast.reviewer.actor, claimed.pk)
    add_policy(inbox, "Four eyes", approvals=2, when="has(args.abroad)")
    add_policy(inbox, "Never", automatic=REFUSE, when="has(args.blocked)")
    add_policy(inbox, "Small", automatic=APPROVE, actions=["look_up"], when="args.amount < 100")
    small, repeated = make_item(human_interrupt("look_up")), make_item(human_interrupt("look_up"))
    Item.objects.filter(pk=repeated.pk).update(repeated=True)
    for args in ({"amount": 500}, {}, {"amount": 5, "abroad": 1}, {"amount": 5, "blocked": 1}):
        make_item(human_interrupt("look_up", args))
    make_item(human_interrupt("look_up") + human_interrupt("pay"))
    make_item(human_interrupt("look_up", allow="respond ignore"))
    make_item({"action": "look_up", "args": {"amount": 5}})

    timers.fire_due()

    [decision] = Decision.objects.all()
    assert (decision.item, decision.actor) == (small, "(policy Small, version 1)")
    recovery.take_back(cast.admin.actor, small.pk, small.deliveries.get().pk)
    wait(hours=1)
    assert status(small) == "open"


def test_a_dry_run_decides_nothing_and_a_spot_check_stays_with_people(
    cast, inbox, make_item, settings
):
    settings.SECRET_KEY = "a fixed key, so that the draw is the same in every run"
    policy = add_policy(inbox, automatic=APPROVE | {"dry_run": True})
    items = [make_item() for _ in range(8)]
    timers.fire_due()
    assert not Decision.objects.exists()
    assert AuditEvent.objects.filter(kind="policy.dry_run").count() == 8

    live = {"name": "Policy", "automatic": APPROVE | {"spot_check": 0.5}}
    policy_actions.save(OPERATOR, inbox, live, policy)
    timers.fire_due()
    policy_actions.save(OPERATOR, inbox, {"name": "Policy", "automatic": APPROVE}, policy)
    timers.fire_due()

    held = [item for item in items if status(item) == "open"]
    assert 0 < len(held) < 8
    assert Oversight.objects.filter(automatic="spot_check").count() == len(held)
    assert {each.actor for each in Decision.objects.all()} == {"(policy Policy, version 2)"}


@pytest.mark.parametrize("share", [0, 0.1, 1])
def test_the_share_held_back_is_the_one_asked_for(share, settings):
    settings.SECRET_KEY = "a fixed key, so that the draw is the same in every run"
    held = sum(automatic.is_held_back(Item(pk=n), share) for n in range(3000))

    assert held == pytest.approx(3000 * share, rel=0.15)


def test_a_thread_that_keeps_asking_is_left_to_a_person(cast, inbox, make_item, monkeypatch):
    monkeypatch.setattr(automatic, "MOST_IN_A_ROW", 2)
    add_policy(inbox, automatic=APPROVE)
    thread = make_item().thread

    def asked_again():
        item = make_item()
        Item.objects.filter(pk=item.pk).update(thread=thread)
        timers.fire_due()
        return item

    timers.fire_due()
    second, third = asked_again(), asked_again()

    assert (status(second), status(third)) == ("decided", "open")
    assert "may be in a loop" in cast.reviewer.client().get(f"/items/{third.pk}/").text
    answer(cast.reviewer, third, ACCEPT)
    assert status(asked_again()) == "decided"


def test_a_worker_finishes_a_change_of_policy_that_was_cut_short(inbox, make_item, monkeypatch):
    monkeypatch.setattr(backlog, "begin", lambda pending, step: None)
    item = make_item()

    policy = add_policy(inbox, priority=5, deadline={"after": "1h"})
    updating.catch_up()
    wait(hours=1)
    assert (kinds(item), Item.objects.get().priority) == (["item.overdue"], 5)
    policy_actions.remove(OPERATOR, inbox, policy.pk)
    updating.catch_up()
    assert (Oversight.objects.get().due_at, Item.objects.get().priority) == (None, 0)


def test_removing_a_policy_waits_for_an_approval_under_way(
    transactional_db, cast, inbox, make_item, monkeypatch
):
    add_policy(inbox, approvals=2)
    trial = add_policy(inbox, "Trial", deadline={"after": "1h"})
    item, save, removals = make_item(), enforce.Review.save, []

    def remove():
        try:
            policy_actions.remove(OPERATOR, inbox, trial.pk)
        finally:
            connection.close()

    def save_with_the_audit_head_locked(review):
        if not removals:
            removals.append(pool.submit(remove))
            futures.wait(removals, timeout=0.3)
        save(review)

    monkeypatch.setattr(enforce.Review, "save", save_with_the_audit_head_locked)
    with ThreadPoolExecutor(1) as pool:
        decisions.decide(cast.reviewer.actor, item.pk, [Answer("accept")], None)
        removals[0].result()

    assert Oversight.objects.values_list("approvals_given", "due_at").get() == (1, None)


def test_an_item_that_arrives_beside_the_first_policy_gets_it(
    transactional_db, inbox, make_item, monkeypatch
):
    welcome, additions = mirror.on_item_created, []

    def add():
        try:
            add_policy(inbox, priority=5, deadline={"after": "1h"})
        finally:
            connection.close()

    def welcome_and_linger(item):
        welcome(item)
        additions.append(pool.submit(add))
        futures.wait(additions, timeout=0.3)

    monkeypatch.setattr(mirror, "on_item_created", welcome_and_linger)
    with ThreadPoolExecutor(1) as pool:
        make_item()
        additions[0].result()

    assert Item.objects.get().priority == 5
    assert Oversight.objects.get().due_at


@pytest.mark.parametrize("error", [ZeroDivisionError, IntegrityError, OperationalError])
def test_one_item_that_fails_holds_up_no_other(error, inbox, make_item, monkeypatch):
    add_policy(inbox, automatic=APPROVE)
    odd, usual = make_item(), make_item()
    decide = decisions.decide

    def fail_on_the_odd_one(actor, item_id, *rest, **options):
        decide(actor, item_id, *rest, **options)
        if item_id == odd.pk:
            raise error

    with monkeypatch.context() as faulty:
        faulty.setattr(decisions, "decide", fail_on_the_odd_one)
        for _ in range(2):
            with suppress(OperationalError):
                timers.fire_due()
    assert (status(odd), status(usual)) == ("open", "decided")

    wait(minutes=1)
    assert kinds(odd) == ["decision.made"]


def test_an_automatic_approval_reaches_the_graph_through_the_worker(worker, open_desk):
    desk = open_desk("middleware")
    add_policy(desk.inbox, automatic=APPROVE, actions=["send_email"])

    thread = desk.agent.pause({"tool_calls": [{"name": "send_email", "args": {"to": "a"}}]})
    desk.sync()

    assert eventually(lambda: desk.agent.answers(thread)) == [{"to": "a"}]
