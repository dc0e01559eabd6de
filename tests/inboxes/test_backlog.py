"""A change over more items than a request takes, and what holds until a worker does the rest."""

import json
import threading
from argparse import Namespace
from concurrent.futures import ThreadPoolExecutor
from uuid import uuid4

import pytest
from django.db import OperationalError, connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from inbox.cli import inboxes as commands
from reviewqueue.core.access import BEING_CLOSED, OPERATOR
from reviewqueue.core.transactions import write_transaction
from reviewqueue.decisions import bulk, timers
from reviewqueue.decisions.decide import FormChanged, decide, decide_on, end_thread
from reviewqueue.delivery import queries as delivery_queries
from reviewqueue.delivery import recovery
from reviewqueue.inboxes import actions, handover, members, rules, workflow
from reviewqueue.inboxes.actions import Settings
from reviewqueue.items import backlog, remasking
from reviewqueue.lib.errors import Conflict
from reviewqueue.models import (
    AuditEvent,
    Badge,
    Change,
    Chosen,
    Decision,
    Heartbeat,
    Hint,
    Inbox,
    Item,
    PendingItem,
)
from reviewqueue.policies import updating
from reviewqueue.policies.context import ItemContext
from reviewqueue.privacy import settings as privacy
from reviewqueue.questions.model import Answer
from reviewqueue.queue.progress import NO_WORKER
from reviewqueue.worker.queries import threads_due
from tests.policies.answering import shown
from tests.privacy.planted import EMAIL, leaks, mask
from tests.rig.cast import add_inbox, change_status, human_interrupt
from tests.rig.policies import add_policy

RULE = {"name": "Ship", "when": "true", "choices": [{"id": "go", "label": "Go", "reply": "'go'"}]}
ACCEPT = [Answer("accept")]


@pytest.fixture(autouse=True)
def every_change_is_large(monkeypatch):
    """A request does the first item, and no other."""
    monkeypatch.setattr(backlog, "SMALL", 1)
    monkeypatch.setattr(backlog, "FIRST_PAGE", 1)


@pytest.fixture
def items(make_item):
    return [make_item() for _ in range(3)]


def work():
    updating.catch_up()
    handover.catch_up()


def fresh(item):
    return Item.objects.get(pk=item.pk)


def column(name):
    return list(Item.objects.order_by("pk").values_list(name, flat=True))


def take_over(cast, inbox):
    """Adds an inbox for the items' own graph, which takes them."""
    narrow = actions.add(cast.admin.actor, "narrow", Settings(url=inbox.url, graph="pay"))
    members.add(OPERATOR, narrow, cast.colleague.actor.name)
    return narrow


CHANGES = {
    "rule": lambda cast, inbox: rules.save(OPERATOR, inbox, RULE),
    "send_strings": lambda cast, inbox: actions.change(
        OPERATOR, inbox, Settings(send_strings=True)
    ),
    "policy": lambda cast, inbox: add_policy(inbox, priority=3),
    "badges": lambda cast, inbox: workflow.save(OPERATOR, inbox, {"badges": ["region"]}),
    "masks": lambda cast, inbox: mask(inbox),
    "move": take_over,
    "removal": lambda cast, inbox: actions.remove(OPERATOR, inbox),
}


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
def test_a_change_runs_no_more_statements_for_more_items(cast, inbox, make_item, change):
    counts = []
    for _ in range(2):
        for _ in range(4):
            make_item()
        savepoint = connection.savepoint()
        with CaptureQueriesContext(connection) as statements:
            change(cast, inbox)
        counts.append(len(statements))
        assert PendingItem.objects.count() == Item.objects.count() - 1
        work()
        assert not Change.objects.exists()
        connection.savepoint_rollback(savepoint)

    assert counts[0] == counts[1]


def test_the_worker_gives_the_rest_their_new_form(inbox, items):
    rules.save(OPERATOR, inbox, RULE)
    assert [each == "rule" for each in column("dialect")] == [True, False, False]

    work()

    assert column("dialect") == ["rule"] * 3


def test_an_item_is_never_shown_with_its_old_form(cast, inbox, make_item):
    _, *items = (make_item() for _ in range(5))
    rules.save(OPERATOR, inbox, RULE)
    client = cast.reviewer.client()

    client.get(f"/items/{items[0].pk}/")
    client.get("/bulk/", {"verdict": "approve", "item": items[1].pk})
    assert shown(cast.reviewer, items[2])["parts"][0]["choices"][0]["id"] == "go"
    assert [each == "rule" for each in column("dialect")] == [True] * 4 + [False]
    assert cast.reviewer.api()("GET", "/items").json()["items"][-1]["dialect"] == "rule"


def test_an_answer_to_the_old_form_is_refused(cast, inbox, items):
    rules.save(OPERATOR, inbox, RULE)

    with pytest.raises(FormChanged):
        decide(cast.reviewer.actor, items[2].pk, ACCEPT, items[2].version)


def test_a_policy_that_was_removed_decides_nothing(cast, inbox, make_item):
    policy = add_policy(inbox, automatic={"verdict": "approve"})
    for _ in range(3):
        make_item()

    cast.admin.api()("DELETE", f"/inboxes/payments/policies/{policy.pk}")
    timers.fire_due()

    assert column("status") == ["open"] * 3


def test_a_policy_answers_the_new_form(inbox, make_item):
    add_policy(inbox, automatic={"verdict": "approve"})
    for _ in range(3):
        make_item()

    rules.save(OPERATOR, inbox, RULE | {"choices": [RULE["choices"][0] | {"tone": "yes"}]})
    timers.fire_due()

    assert [each.content.read()["resume"] for each in Decision.objects.all()] == ["go"] * 3


def test_a_change_that_comes_while_an_item_is_worked_on_is_not_lost(inbox, items, monkeypatch):
    rule, refresh = rules.save(OPERATOR, inbox, RULE), updating.refresh_form

    def then_remove_the_rule(item):
        refresh(item)
        monkeypatch.setattr(updating, "refresh_form", refresh)
        rules.remove(OPERATOR, inbox, rule.pk)

    monkeypatch.setattr(updating, "refresh_form", then_remove_the_rule)
    work()
    work()

    assert column("version") == [each.version for each in items]


def test_many_changes_in_one_transaction_list_each_item_once(inbox, items):
    with write_transaction():
        for name in "abc":
            rules.save(OPERATOR, inbox, RULE | {"name": name})
        assert PendingItem.objects.count() == 3


def test_an_item_that_fails_is_counted_and_holds_up_no_other(cast, inbox, items, monkeypatch):
    rules.save(OPERATOR, inbox, RULE)
    refresh, tried = updating.refresh_form, []

    def fail_on_one(item):
        tried.append(item)
        refresh(item if item != items[1] else None)

    monkeypatch.setattr(updating, "refresh_form", fail_on_one)
    work()
    work()

    [change] = cast.admin.api()("GET", "/changes").json()["changes"]
    assert (change["left"], change["failed"], tried) == (1, 1, items[1:])


@pytest.fixture
def failing(inbox, items, monkeypatch):
    """An item that a saved rule can never be applied to."""
    rules.save(OPERATOR, inbox, RULE)
    refresh = updating.refresh_form
    monkeypatch.setattr(
        updating, "refresh_form", lambda item: refresh(item if item != items[1] else None)
    )
    return items[1]


def test_an_item_that_fails_does_not_break_the_lists_that_hold_it(cast, failing):
    listed = cast.reviewer.api()("GET", "/items").json()["items"]

    assert [each["dialect"] == "rule" for each in listed] == [True, False, True]


def test_an_item_that_fails_is_not_decided_in_bulk(cast, failing):
    actor = cast.reviewer.actor
    [entry] = bulk.plan(actor, [failing.pk], approve=True)

    versions = {failing.pk: entry.version}
    [result] = bulk.carry_out(actor, uuid4(), versions, approve=True, reason="", reason_labels={})

    assert result.decision is None


def test_an_item_that_fails_still_closes(inbox, failing):
    actions.remove(OPERATOR, inbox)

    work()

    assert fresh(failing).status == "superseded"


def test_a_busy_database_after_the_commit_is_no_failure(inbox, items, monkeypatch):
    def busy(_):
        raise OperationalError

    monkeypatch.setattr(remasking, "hide_titles", busy)

    mask(inbox)

    work()
    assert not remasking.behind(inbox).exists()


@pytest.fixture
def answered_with_an_address(cast, inbox, make_item):
    """Its badge and the label of its button hold personal data. A request does not reach it."""
    choice = RULE["choices"][0] | {"label": EMAIL}
    rules.save(OPERATOR, inbox, RULE | {"choices": [choice]})
    workflow.save(OPERATOR, inbox, {"badges": ["to"]})
    make_item()
    item = make_item({"to": EMAIL})
    return decide(cast.reviewer.actor, item.pk, [Answer("go")], None)


def stored_lines():
    return repr([*Chosen.objects.values_list("label"), *Badge.objects.values_list("value")])


def test_an_item_that_is_reopened_before_it_is_masked_is_masked_in_full(
    cast, inbox, answered_with_an_address
):
    decision = answered_with_an_address
    mask(inbox)

    recovery.withdraw(cast.reviewer.actor, decision.item_id, decision.pk)

    work()
    assert leaks(stored_lines()) == []


def test_an_item_that_moves_to_an_inbox_with_masks_is_masked_in_full(
    cast, inbox, answered_with_an_address
):
    decision = answered_with_an_address
    recovery.withdraw(cast.reviewer.actor, decision.item_id, decision.pk)

    mask(take_over(cast, inbox))

    work()
    assert leaks(stored_lines()) == []


def test_the_queue_hides_the_badges_of_an_item_that_waits_to_be_masked(cast, inbox, make_item):
    workflow.save(OPERATOR, inbox, {"badges": ["to"]})
    for _ in range(2):
        make_item({"to": EMAIL})

    mask(inbox)

    assert leaks(cast.reviewer.client().get("/?inbox=all").text) == []


def supersede_while_it_is_masked(monkeypatch, item):
    """Once, between the slow part of masking it and the lock."""
    shown_question = remasking.shown_question

    def then_supersede(*given):
        monkeypatch.setattr(remasking, "shown_question", shown_question)
        change_status(fresh(item), Item.Status.SUPERSEDED)
        return shown_question(*given)

    monkeypatch.setattr(remasking, "shown_question", then_supersede)


def test_an_item_that_changes_while_it_is_masked_is_not_shown_unmasked(
    cast, inbox, make_item, monkeypatch
):
    _, item = (make_item(human_interrupt(args={"to": EMAIL})) for _ in range(2))
    decide(cast.reviewer.actor, item.pk, ACCEPT, None)
    mask(inbox)
    PendingItem.objects.all().delete()  # As for one that was stored while the masks changed.
    supersede_while_it_is_masked(monkeypatch, item)

    assert leaks(cast.reviewer.api()("GET", f"/items/{item.pk}").text) == []


def test_a_moved_item_that_changes_while_it_is_masked_is_not_forgotten(
    cast, inbox, items, monkeypatch
):
    decide(cast.reviewer.actor, items[2].pk, ACCEPT, None)
    mask(inbox)
    work()
    narrow = take_over(cast, inbox)
    supersede_while_it_is_masked(monkeypatch, items[2])

    work()
    work()

    assert not remasking.behind(narrow).exists()


def test_titles_are_not_hidden_for_masks_that_have_since_changed(inbox, items):
    mask(inbox)
    as_a_worker_read_it = Inbox.objects.get()
    mask(inbox, patterns=())
    work()

    remasking.hide_titles(as_a_worker_read_it)

    assert column("title") == ["pay"] * 3


def test_hidden_titles_return_when_masking_is_turned_off_again(inbox, items):
    mask(inbox)
    assert Item.BEING_MASKED in column("title")

    privacy.save(OPERATOR, inbox, privacy.Settings())
    work()

    assert column("title") == ["pay"] * 3


def test_nothing_of_a_removed_inbox_is_decided_before_it_closes(cast, inbox, items):
    context = ItemContext.load(cast.admin.actor, items[2].pk)

    actions.remove(OPERATOR, inbox)

    assert BEING_CLOSED in cast.admin.client().get(f"/items/{items[2].pk}/").text
    for act in (
        lambda: decide_on(context, ACCEPT, None),
        lambda: decide(cast.admin.actor, items[2].pk, ACCEPT, None),
        lambda: end_thread(cast.admin.actor, items[2].pk, None),
    ):
        with pytest.raises(Conflict, match="being closed"):
            act()
    assert column("status") == ["superseded", "open", "open"]


def test_an_answer_that_no_inbox_covers_is_not_sent_and_is_on_the_record(cast, inbox, items):
    decision = decide(cast.reviewer.actor, items[2].pk, ACCEPT, None)

    actions.change(cast.admin.actor, inbox, Settings(graph="another"))

    assert fresh(items[2]).status == "decided"
    assert not threads_due(timezone.now())
    assert not delivery_queries.unsettled(items[2].thread_id, timezone.now(), False)
    work()
    decision.refresh_from_db()
    assert (decision.outcome, column("status")) == ("not_sent", ["superseded"] * 3)
    assert AuditEvent.objects.get(kind="delivery.not_sent").actor == "admin"


def test_items_close_as_promised_even_if_an_inbox_covers_them_again(inbox, items):
    actions.remove(OPERATOR, inbox)
    again = add_inbox("again", inbox.url)

    work()

    assert (column("status"), column("inbox")) == (["superseded"] * 3, [inbox.pk] * 3)
    assert Hint.objects.filter(inbox=again).count() == 2  # So that their questions return.


def test_items_move_at_once_and_a_decided_answer_goes_with_them(cast, inbox, items):
    decide(cast.reviewer.actor, items[2].pk, ACCEPT, None)

    narrow = take_over(cast, inbox)

    assert column("inbox") == [narrow.pk] * 3
    assert [row[:2] for row in threads_due(timezone.now())] == [(items[2].thread_id, narrow.pk)]


def test_an_approval_does_not_count_in_the_inbox_that_its_item_moved_to(cast, inbox, items):
    add_policy(inbox, approvals=2)
    first = decide(cast.reviewer.actor, items[2].pk, ACCEPT, None)
    context = ItemContext.load(cast.colleague.actor, items[2].pk)

    add_policy(take_over(cast, inbox), approvals=2)

    with pytest.raises(FormChanged):
        decide_on(context, ACCEPT, None)
    second = decide(cast.colleague.actor, items[2].pk, ACCEPT, None)
    work()
    outcomes = dict(Decision.objects.values_list("pk", "outcome"))
    assert outcomes == {first.pk: "not_sent", second.pk: "collecting"}
    assert AuditEvent.objects.get(kind="item.approvals_set_aside").actor == "admin"


def test_two_workers_close_each_item_once(transactional_db, cast, inbox, make_item):
    for _ in range(6):
        decide(cast.reviewer.actor, make_item().pk, ACCEPT, None)
    add_policy(inbox, priority=1)
    actions.remove(OPERATOR, inbox)
    together = threading.Barrier(2)

    def worker(_):
        together.wait()
        work()
        connection.close()

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(worker, range(2)))

    assert AuditEvent.objects.filter(kind="delivery.not_sent").count() == 6
    assert not PendingItem.objects.exists()


def test_pages_show_the_progress_and_say_when_no_worker_runs(cast, inbox, items):
    rules.save(OPERATOR, inbox, RULE)
    client, said = cast.admin.client(), "Applying the rules in “Payments”: 1 of 3 done."

    page = client.get("/inboxes/payments/rules/").text
    assert (said in page, NO_WORKER in page) == (True, True)
    assert 'hx-get="/changes/"' in client.get("/refresh/").text
    assert "/changes/" not in cast.outsider.client().get("/refresh/").text
    Heartbeat.objects.create(worker="one", seen_at=timezone.now())
    page = client.get("/changes/").text
    assert (said in page, NO_WORKER in page) == (True, False)
    work()
    assert "has been applied to every item" in client.get("/changes/?again=1").text


def test_a_removal_is_followed_by_command_and_api_and_hidden_from_reviewers(
    cast, inbox, items, capsys
):
    commands.remove(Namespace(slug="payments", dry_run=False))
    assert f"“Payments” (removed): 1 of 3 done.\n{NO_WORKER}" in capsys.readouterr().err

    commands.show_changes(Namespace(json=True))
    for said in (json.loads(capsys.readouterr().out), cast.admin.api()("GET", "/changes").json()):
        [change] = said["changes"]
        assert (change["kind"], change["left"], said["worker_running"]) == ("close", 2, False)
    assert cast.reviewer.api()("GET", "/changes").json()["changes"] == []


def test_a_small_change_is_done_by_its_request(inbox, make_item, monkeypatch):
    monkeypatch.undo()
    for number in range(3):
        make_item(human_interrupt(args={"n": number}))

    actions.remove(OPERATOR, inbox)

    assert (column("status"), Change.objects.count()) == (["superseded"] * 3, 0)
