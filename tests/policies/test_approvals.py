"""Several approvals, through every way of deciding."""

import json
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from threading import Barrier
from uuid import uuid4

import pytest
from django.db import connection
from django.utils import timezone

from inbox.accounts.models import User
from reviewqueue.core.access import OPERATOR
from reviewqueue.decisions import bulk
from reviewqueue.decisions.decide import decide
from reviewqueue.delivery import recovery
from reviewqueue.inboxes import rules
from reviewqueue.lib.errors import Conflict
from reviewqueue.models import Delivery, ItemContent
from reviewqueue.policies import actions, groups
from reviewqueue.privacy.settings import mask_everything
from reviewqueue.questions.model import Answer
from tests.cli.conftest import cli  # noqa: F401
from tests.policies.answering import (
    ACCEPT,
    IGNORE,
    answer,
    edit,
    on_its_way,
    outcomes,
    shown,
    status,
)
from tests.rig.cast import change_status, human_interrupt, settle
from tests.rig.policies import TWO_STAGES, add_managers_and_directors, add_policy


def paying(kind, **args):
    return [{"type": kind, "args": {"action": "pay", "args": args}}]


def test_it_stays_open_until_enough_different_people_approve(cast, inbox, make_item):
    policy = add_policy(inbox, approvals=2, actions=["pay"])
    item, other = make_item(), make_item(human_interrupt("look_up"))

    first = answer(cast.admin, item, ACCEPT)
    again = answer(cast.admin, item, ACCEPT)

    assert (first.status_code, first.json()["status"]) == (202, "open")
    assert first.json()["approvals"] | {"answers": 0} == {
        "needed": 2, "given": 1, "next_group": None, "by": ["admin"], "answers": 0,
    }  # fmt: skip
    assert "resume" not in first.json()
    assert (again.status_code, Delivery.objects.count()) == (409, 0)
    assert answer(cast.reviewer, item, ACCEPT, version=None).json()["status"] == "decided"
    assert on_its_way(item) == paying("accept", amount=5)
    facts = item.events.filter(kind="decision.made").last().facts()
    assert facts["approvals"] == {"by": ["admin", "reviewer-1"], "needed": 2}
    assert facts["policies"] == [{"policy": policy.pk, "name": "Policy", "version": 1}]
    assert answer(cast.reviewer, other, ACCEPT).json()["status"] == "decided"


def test_stages_go_in_order_even_for_an_admin(cast, inbox, make_item):
    add_managers_and_directors()
    add_policy(inbox, stages=TWO_STAGES)
    item = make_item()

    def is_theirs(person):
        return f'id="row-{item.pk}"' in person.client().get("/?inbox=all&view=mine").text

    for early in (cast.colleague, cast.admin):
        refused = answer(early, item, ACCEPT)
        assert (refused.status_code, "“managers”" in refused.json()["detail"]) == (403, True)
    assert (is_theirs(cast.reviewer), is_theirs(cast.colleague)) == (True, False)
    assert answer(cast.reviewer, item, ACCEPT).json()["approvals"]["next_group"] == "directors"
    assert (is_theirs(cast.reviewer), is_theirs(cast.colleague)) == (False, True)
    assert answer(cast.admin, item, ACCEPT).status_code == 403
    assert answer(cast.colleague, item, ACCEPT).json()["status"] == "decided"


def test_the_only_director_is_kept_for_the_directors_stage(cast, inbox, make_item):
    managers = groups.add(OPERATOR, "managers", ["reviewer-1", "reviewer-2"])
    groups.add(OPERATOR, "directors", ["reviewer-2"])
    add_policy(inbox, stages=TWO_STAGES)
    item, stuck = make_item(), make_item()

    assert "at the later stage" in answer(cast.colleague, item, ACCEPT).json()["detail"]
    answer(cast.reviewer, item, ACCEPT)
    assert answer(cast.colleague, item, edit(amount=4)).json()["approvals"]["given"] == 0
    answer(cast.reviewer, item, ACCEPT)
    assert answer(cast.colleague, item, ACCEPT).json()["status"] == "decided"

    groups.set_member(OPERATOR, managers.pk, "reviewer-1", False)
    page = cast.colleague.client().get(f"/items/{stuck.pk}/").text
    assert "it needs 2 people from managers and directors, and only 1 can still" in page


def test_an_edit_starts_the_count_again_and_is_what_the_next_person_approves(
    cast, inbox, make_item
):
    add_policy(inbox, approvals=2)
    item = make_item(human_interrupt(args={"amount": 5, "to": "a"}))
    answer(cast.reviewer, item, ACCEPT)

    edited = answer(cast.colleague, item, edit(amount=4)).json()

    assert (edited["status"], edited["approvals"]["by"]) == ("open", ["reviewer-2"])
    assert edited["parts"][0]["args"] == {"amount": 4, "to": "a"}
    for unseen in (None, item.version):
        assert answer(cast.admin, item, ACCEPT, version=unseen).status_code == 409
    assert answer(cast.admin, item, edit(to="b")).json()["status"] == "open"
    assert answer(cast.reviewer, item, ACCEPT).json()["status"] == "decided"
    assert on_its_way(item) == paying("edit", amount=4, to="b")
    assert [outcome for _, outcome in outcomes(item)] == ["not_sent"] * 2 + ["pending"] * 2


def test_the_same_edit_agrees_and_editing_it_back_does_not(cast, inbox, make_item):
    add_policy(inbox, approvals=2)
    same, back = make_item(), make_item()
    for item in (same, back):
        answer(cast.reviewer, item, edit(amount=4))

    answer(cast.colleague, same, edit(amount=4))
    reverted = answer(cast.colleague, back, edit(amount=5)).json()

    assert on_its_way(same) == paying("edit", amount=4)
    assert (reverted["status"], reverted["approvals"]["answers"]) == ("open", [ACCEPT])


def test_the_stricter_of_the_original_and_the_edit_holds(cast, inbox, make_item):
    add_policy(inbox, approvals=2, when="args.amount > 1000")

    for asked, edited in [(5, 5000), (5000, 5), (5, "lots")]:
        item = make_item(human_interrupt(args={"amount": asked}))
        assert answer(cast.reviewer, item, edit(amount=edited)).json()["status"] == "open"
        assert answer(cast.colleague, item, ACCEPT).json()["status"] == "decided"
        assert on_its_way(item) == paying("edit", amount=edited)


def test_an_edit_from_a_later_stage_goes_back_to_the_first(cast, inbox, make_item):
    add_managers_and_directors()
    add_policy(inbox, stages=TWO_STAGES)
    item = make_item()
    answer(cast.reviewer, item, ACCEPT)

    assert answer(cast.colleague, item, edit(amount=4)).json()["approvals"]["given"] == 0
    assert answer(cast.reviewer, item, ACCEPT).json()["status"] == "open"
    assert answer(cast.colleague, item, ACCEPT).json()["status"] == "decided"
    assert on_its_way(item) == paying("edit", amount=4)


def test_refusing_every_part_takes_one_person_and_any_other_mix_takes_all(cast, inbox, make_item):
    add_policy(inbox, approvals=2, actions=["pay"])
    both = human_interrupt("pay") + human_interrupt("look_up")
    refused, mixed, replied = make_item(both), make_item(both), make_item()
    answer(cast.colleague, refused, ACCEPT, ACCEPT)

    assert answer(cast.reviewer, refused, IGNORE, IGNORE).json()["status"] == "decided"
    assert answer(cast.reviewer, mixed, IGNORE, ACCEPT).json()["status"] == "open"
    assert answer(cast.colleague, mixed, ACCEPT, ACCEPT).json()["status"] == "open"
    assert answer(cast.admin, mixed, ACCEPT, ACCEPT, version=None).json()["status"] == "decided"
    reply = {"choice": "response", "text": "Go ahead"}
    assert answer(cast.reviewer, replied, reply).json()["status"] == "open"


def test_neither_damage_nor_a_rule_frees_a_payload_that_names_the_action(cast, inbox, make_item):
    add_policy(inbox, approvals=2, actions=["pay"])
    damaged = make_item({"action_requests": [{"name": "pay", "args": {"amount": 5}}]})
    unrelated = make_item({"question": "Which?"})
    free = {"choice": "submit", "value": {"decisions": [{"type": "approve"}]}}
    choices = [{"id": "accept", "tone": "yes", "reply": "true"}]
    rules.save(OPERATOR, inbox, {"name": "Steps", "when": "has(payload.step)", "choices": choices})
    taught = make_item({"step": {"tool": "pay"}})

    assert answer(cast.reviewer, damaged, free).json()["status"] == "open"
    assert answer(cast.reviewer, taught, ACCEPT).json()["status"] == "open"
    assert answer(cast.reviewer, unrelated, free).json()["status"] == "decided"


def test_nothing_is_sent_while_any_approver_can_undo(cast, inbox, make_item):
    add_policy(inbox, approvals=2)
    item, accept = make_item(), [Answer("accept")]
    first = decide(cast.reviewer.actor, item.pk, accept, None, timedelta(seconds=60))
    last = decide(cast.colleague.actor, item.pk, accept, None)

    assert item.deliveries.get().not_before > timezone.now() + timedelta(seconds=30)

    recovery.withdraw(cast.colleague.actor, item.pk, last.pk)
    assert outcomes(item) == [("reviewer-1", "collecting"), ("reviewer-2", "not_sent")]
    decide(cast.admin.actor, item.pk, accept, None)
    recovery.withdraw(cast.reviewer.actor, item.pk, first.pk)
    assert {outcome for _, outcome in outcomes(item)} == {"not_sent"}
    assert not Delivery.objects.filter(state__in=Delivery.LIVE).exists()
    assert answer(cast.admin, item, ACCEPT).json()["status"] == "open"
    assert cast.admin.api()("DELETE", f"/items/{item.pk}/decision").json()["approvals"]["by"] == []


def test_an_approval_cannot_be_withdrawn_once_it_may_have_left(cast, inbox, make_item):
    add_policy(inbox, approvals=2)
    item = make_item()
    for person in (cast.reviewer, cast.colleague):
        answer(person, item, ACCEPT)
    item.deliveries.update(sent_at=timezone.now())

    for person in (cast.reviewer, cast.colleague, cast.admin):
        assert person.api()("DELETE", f"/items/{item.pk}/decision").status_code == 409
    assert status(item) == "decided"


def test_whoever_started_the_run_can_refuse_it_but_not_approve_it(cast, inbox, make_item):
    add_policy(inbox, bar_starter=True, when="args.amount > 1000")
    large, small = make_item(human_interrupt(args={"amount": 5000})), make_item()
    ItemContent.objects.update(metadata=json.dumps({"started_by": "Admin"}))

    assert "You started this run" in answer(cast.admin, large, ACCEPT).json()["detail"]
    assert answer(cast.admin, small, edit(amount=5000)).status_code == 403
    assert answer(cast.admin, small, IGNORE).json()["status"] == "decided"
    assert answer(cast.reviewer, large, ACCEPT).json()["status"] == "decided"


def test_approvals_lapse_with_the_approver_the_form_or_the_question(cast, inbox, make_item):
    add_policy(inbox, approvals=2)
    person, form, question = make_item(), make_item(human_interrupt("wire")), make_item()
    answer(cast.reviewer, person, ACCEPT)
    answer(cast.admin, form, ACCEPT)
    answer(cast.admin, question, ACCEPT)

    User.objects.filter(username="reviewer-1").update(is_active=False)
    choices = [{"id": "accept", "tone": "yes", "reply": "true"}]
    when = "payload[0].action_request.action == 'wire'"
    rules.save(OPERATOR, inbox, {"name": "Wire", "when": when, "choices": choices})
    change_status(question, "superseded")

    assert answer(cast.colleague, person, ACCEPT).json()["status"] == "open"
    assert answer(cast.colleague, form, ACCEPT).json()["status"] == "open"
    assert outcomes(question) == [("admin", "not_sent")]


def test_when_a_policy_is_removed_its_only_approver_can_finish(cast, inbox, make_item):
    policy = add_policy(inbox, approvals=2)
    item = make_item()
    answer(cast.reviewer, item, edit(amount=4))

    actions.remove(OPERATOR, inbox, policy.pk)

    assert shown(cast.reviewer, item)["status"] == "open"
    answer(cast.reviewer, item, ACCEPT)
    assert on_its_way(item) == paying("edit", amount=4)


def test_sending_again_needs_approvals_that_are_still_enough(cast, inbox, make_item):
    policy = add_policy(inbox, approvals=2)
    sound, outdated = make_item(), make_item()
    for item in (sound, outdated):
        for person in (cast.reviewer, cast.colleague):
            answer(person, item, ACCEPT)
        settle(item.deliveries.get(), Delivery.State.FAILED)

    recovery.send_again(cast.reviewer.actor, sound.pk, sound.deliveries.get().pk)
    actions.save(OPERATOR, inbox, {"name": "Policy", "approvals": 3}, policy)
    with pytest.raises(Conflict, match="no longer meet"):
        recovery.send_again(cast.admin.actor, outdated.pk, outdated.deliveries.get().pk)

    assert (status(sound), status(outdated)) == ("decided", "failed")


def test_a_mask_from_a_proposal_cannot_stand_for_a_later_ones_value(cast, inbox, make_item):
    mask_everything(OPERATOR, inbox)
    add_policy(inbox, approvals=2)
    item = make_item()
    answer(cast.reviewer, item, {"choice": "response", "text": "Tell first@example.com"})
    seen = shown(cast.colleague, item)
    answer(cast.admin, item, {"choice": "response", "text": "Tell second@example.com"})

    for version in (seen["version"], None):
        late = answer(cast.colleague, item, *seen["approvals"]["answers"], version=version)
        assert late.status_code == 409


def test_the_command_line_and_bulk_actions_obey(cast, inbox, make_item, cli):  # noqa: F811
    add_policy(inbox, approvals=2, require_reason=True)
    plain, edited = make_item(), make_item()
    answer(cast.admin, edited, edit(amount=4))
    versions = {item.pk: item.version for item in (plain, edited)}

    assert "--as NAME" in cli.refusal("decide", plain.pk, "accept")
    assert "reason" in cli.refusal("decide", plain.pk, "ignore")
    assert "1 of 2" in cli.run("decide", plain.pk, "accept", "--as", "reviewer-1")
    assert '"amount": 4' in cli.run("show", edited.pk)
    entries = bulk.carry_out(
        cast.reviewer.actor, uuid4(), versions, approve=True, reason="", reason_labels={}
    )
    assert [entry.obstacle[:19] for entry in entries] == [
        "You have already ap",
        "admin has proposed ",
    ]
    [entry, _] = bulk.carry_out(
        cast.colleague.actor, uuid4(), versions, approve=False, reason="", reason_labels={}
    )
    assert "reason" in entry.obstacle
    bulk.carry_out(
        cast.colleague.actor, uuid4(), versions, approve=True, reason="", reason_labels={}
    )
    assert (status(plain), status(edited)) == ("decided", "open")


def test_a_refusal_needs_a_reason_wherever_it_can_be_put(cast, inbox, make_item):
    add_policy(inbox, require_reason=True)
    configs = [{"action_name": "pay", "allowed_decisions": ["approve", "reject"]}]
    calls = make_item({"action_requests": [{"name": "pay", "args": {}}], "review_configs": configs})
    word, ended, end = make_item("Ship it? (yes/no)"), make_item(), cast.reviewer.api()

    for item, refusal, field in ((calls, "reject", "text"), (word, "no", "reason")):
        refused = answer(cast.reviewer, item, {"choice": refusal}, reason=" ")
        assert (refused.status_code, refused.json()["problems"][0]["field"]) == (422, field)
    assert end("POST", f"/items/{ended.pk}/end-thread", {}).status_code == 422

    answer(cast.reviewer, calls, {"choice": "reject", "text": "Too dear"})
    answer(cast.reviewer, word, {"choice": "no"}, reason="Not tested")
    assert on_its_way(calls) == {"decisions": [{"type": "reject", "message": "Too dear"}]}
    assert (on_its_way(word), word.decisions.get().content.read()["reason"]) == ("no", "Not tested")
    assert end("POST", f"/items/{ended.pk}/end-thread", {"reason": "Spam"}).status_code == 202


def test_racing_approvals_count_once_each(transactional_db, cast, inbox, make_item):
    add_policy(inbox, approvals=3)
    item, people = make_item(), [cast.reviewer, cast.reviewer, cast.colleague, cast.colleague]
    start = Barrier(len(people))

    def approve(person):
        start.wait()
        try:
            return decide(person.actor, item.pk, [Answer("accept")], item.version).actor
        except Conflict:
            return ""
        finally:
            connection.close()

    with ThreadPoolExecutor(len(people)) as pool:
        assert sorted(pool.map(approve, people)) == ["", "", "reviewer-1", "reviewer-2"]
    assert status(item) == "open"


def test_the_graph_gets_the_agreed_edit_once_and_both_approvers_learn_of_it(cast, open_desk):
    desk = open_desk("middleware")
    add_policy(desk.inbox, approvals=2, actions=["pay"], when="args.amount > 1000")
    thread = desk.pause({"tool_calls": [{"name": "pay", "args": {"amount": 5}}]})
    item = desk.item(thread)

    answer(cast.reviewer, item, edit(amount=9000))
    desk.deliver()
    assert desk.agent.answers(thread) == []
    answer(cast.colleague, item, {"choice": "approve"})
    desk.deliver()

    assert desk.agent.answers(thread) == [{"amount": 9000}]
    assert outcomes(item) == [("reviewer-1", "delivered"), ("reviewer-2", "delivered")]
