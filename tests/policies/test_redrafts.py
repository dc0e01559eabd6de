"""Asking for a redraft, and who gets it."""

import re

import pytest

from reviewqueue.core.access import OPERATOR, Actor
from reviewqueue.decisions.decide import decide
from reviewqueue.delivery import recovery
from reviewqueue.lib.errors import Conflict, Forbidden
from reviewqueue.models import Inbox
from reviewqueue.policies import absences, actions
from reviewqueue.policies.context import ItemContext
from reviewqueue.questions.model import Answer
from tests.policies.answering import ACCEPT, IGNORE, answer, edit, holders, outcomes, status, told
from tests.rig.cast import human_interrupt, settle
from tests.rig.policies import TWO_STAGES, add_managers_and_directors, add_policy

RESPONSE, RESPOND = ({"choice": each, "text": "Shorter"} for each in ("response", "respond"))
CALL = {
    "action_requests": [{"name": "pay", "args": {}}],
    "review_configs": [{"action_name": "pay", "allowed_decisions": ["approve", "respond"]}],
}
ONLY_WORDS = CALL | {"review_configs": [{"action_name": "pay", "allowed_decisions": ["respond"]}]}
QUESTION = [human_interrupt()[0] | {"config": {"allow_respond": True, "allow_ignore": True}}]
ASK_USER = {"type": "ask_user", "questions": [{"question": "Which account?", "type": "text"}]}


def test_one_persons_feedback_reaches_the_graph_and_the_redraft_returns_to_them(open_desk, cast):
    add_managers_and_directors()
    desk = open_desk("loop")
    add_policy(desk.inbox, stages=TWO_STAGES, assign_to="admin", feedback_by_one=True)
    thread = desk.pause({"payload": human_interrupt()})
    draft = desk.item(thread)
    page = cast.colleague.client().get(f"/items/{draft.pk}/").text
    buttons = re.findall(r'name="(?:send|pick)" value="\d"[^>]*>(?:<[^>]*>)*(\w+)', page)
    assert buttons == ["Respond", "Ignore"]  # It is not their turn to approve.

    desk.decide(draft, RESPONSE, by=cast.colleague)
    desk.deliver()

    redraft = desk.item(thread)
    assert desk.agent.answers(thread) == [[{"type": "response", "args": "Shorter"}]]
    assert "every policy let one person" in cast.admin.api()("GET", f"/items/{draft.pk}/story").text
    assert holders(cast.admin, redraft) == ("reviewer-2", None, None)
    assert "returned it to reviewer-2, who had asked for this" in told(cast.admin, redraft)[-1]

    desk.decide(redraft, ACCEPT)
    desk.decide(redraft, ACCEPT, by=cast.colleague)
    desk.deliver()
    assert holders(cast.admin, desk.item(thread))[0] == "admin"


def test_a_redraft_is_for_who_first_asked_or_their_delegate(open_desk, cast):
    desk = open_desk("loop")
    policy = add_policy(desk.inbox, approvals=2)
    thread = desk.pause({"payload": human_interrupt()})
    for person in (cast.reviewer, cast.colleague):
        desk.decide(desk.item(thread), RESPONSE, by=person)
    actions.remove(OPERATOR, desk.inbox, policy.pk)
    absences.save(OPERATOR, "reviewer-1", "admin")

    desk.deliver()

    assert holders(cast.admin, desk.item(thread)) == ("admin", None, "reviewer-1")


def test_one_is_enough_only_for_feedback_that_every_matching_policy_allows(cast, inbox, make_item):
    add_policy(inbox, approvals=2, feedback_by_one=True)
    add_policy(inbox, "Wires", actions=["wire"], priority=1)
    for payload, answers, then in [
        (human_interrupt(), [RESPONSE], "decided"),
        (CALL, [RESPOND], "decided"),
        (human_interrupt() * 2, [RESPONSE, IGNORE], "decided"),
        (human_interrupt() * 2, [RESPONSE, ACCEPT], "open"),
        (human_interrupt("wire"), [RESPONSE], "open"),
        (ONLY_WORDS, [RESPOND], "open"),
        (QUESTION, [RESPONSE], "open"),
        (human_interrupt() + QUESTION, [RESPONSE, RESPONSE], "open"),
        (human_interrupt() + QUESTION, [RESPONSE, IGNORE], "decided"),
        (ASK_USER, [{"choice": "submit", "text": "The usual"}], "open"),
    ]:
        item = make_item(payload)
        assert answer(cast.reviewer, item, *answers).status_code == 202
        assert status(item) == then, answers
    with pytest.raises(Forbidden, match="say who you are"):
        decide(OPERATOR, make_item().pk, [Answer("response", text="Shorter")], None)


def test_feedback_replaces_an_edit_and_is_sent_again_only_while_allowed(cast, inbox, make_item):
    policy, item = add_policy(inbox, approvals=2, feedback_by_one=True), make_item()
    answer(cast.reviewer, item, edit(amount=6))
    answer(cast.colleague, item, RESPONSE)

    def send_again():
        settle(delivery := item.deliveries.latest("pk"), "failed")
        recovery.apply(cast.admin.actor, item.pk, "send_again", delivery.pk)

    send_again()
    assert outcomes(item) == [("reviewer-1", "not_sent"), ("reviewer-2", "pending")]
    actions.save(OPERATOR, inbox, {"name": "Policy", "approvals": 2}, policy)
    with pytest.raises(Conflict, match="no longer meet"):
        send_again()


def allows_slack(item):
    context = ItemContext.load(OPERATOR, item.pk)
    return context.requirements(context.approvals.answers).slack


def test_any_matching_policy_can_forbid_slack(cast, inbox, make_item):
    Inbox.objects.update(decide_in_slack=True)
    typed = {"name": "Large", "when": "args.amount > 100", "no_slack": "on", "save": ""}
    cast.admin.client().post("/inboxes/payments/policies/new/", typed)
    add_policy(inbox, approvals=2)
    small, large = make_item(), make_item(human_interrupt(args={"amount": 500}))
    in_slack = Actor.of(cast.reviewer.user, "slack")

    assert (allows_slack(small), allows_slack(large)) == (True, False)
    with pytest.raises(Forbidden, match="Slack"):
        decide(in_slack, large.pk, [Answer("accept")], None)
    decide(in_slack, small.pk, [Answer("accept")], None)
    answer(cast.colleague, small, edit(amount=500))
    assert not allows_slack(small)
