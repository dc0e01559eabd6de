"""A request loads its item once. What can have changed since is read again under the lock."""

import pytest

from inbox.accounts import users
from reviewqueue.core.access import OPERATOR, Role
from reviewqueue.decisions.decide import FormChanged, decide, decide_on
from reviewqueue.inboxes import members
from reviewqueue.lib.errors import Conflict, Forbidden, NotFound
from reviewqueue.policies.context import ItemContext
from reviewqueue.questions.model import Answer
from tests.rig.policies import add_policy

ACCEPT = [Answer("accept")]


def loaded(person, item):
    context = ItemContext.load(person.actor, item.pk)
    assert context.may_decide
    assert (context.approvals.decisions, context.reading.version) == ([], item.version)
    context.requirements([])
    return context


@pytest.mark.parametrize(
    "lose_the_right",
    [
        lambda user, inbox: members.remove(OPERATOR, inbox, user.username),
        lambda user, inbox: users.change(OPERATOR, user, active=False),
        lambda user, inbox: users.change(OPERATOR, user, role=Role.AUDITOR),
    ],
    ids=["removed", "deactivated", "made an auditor"],
)
def test_a_right_that_was_lost_meanwhile_decides_nothing(lose_the_right, cast, inbox, make_item):
    context = loaded(cast.reviewer, item := make_item())
    lose_the_right(cast.reviewer.user, inbox)

    with pytest.raises((NotFound, Forbidden)):
        decide_on(context, ACCEPT, item.version)
    assert not item.decisions.exists()


def test_an_item_that_was_decided_meanwhile_is_not_decided_again(cast, make_item):
    context = loaded(cast.reviewer, item := make_item())
    decide(cast.colleague.actor, item.pk, ACCEPT, item.version)

    with pytest.raises(Conflict, match="reviewer-2 has already decided"):
        decide_on(context, ACCEPT, item.version)


def test_an_approval_that_was_given_meanwhile_does_not_count_twice(cast, inbox, make_item):
    add_policy(inbox, approvals=2)
    context = loaded(cast.reviewer, item := make_item())
    decide(cast.reviewer.actor, item.pk, ACCEPT, item.version)

    with pytest.raises(Conflict, match="already approved"):
        decide_on(context, ACCEPT, item.version)
    assert not item.deliveries.exists()


def test_an_edit_that_was_proposed_meanwhile_is_not_approved_unseen(cast, inbox, make_item):
    add_policy(inbox, approvals=2)
    context = loaded(cast.reviewer, item := make_item())
    decide(cast.colleague.actor, item.pk, [Answer("edit", {"amount": 900})], item.version)

    with pytest.raises(FormChanged):
        decide_on(context, ACCEPT, item.version)


def test_a_policy_that_was_added_meanwhile_applies(cast, inbox, make_item):
    context = loaded(cast.reviewer, item := make_item())
    add_policy(inbox, approvals=2)

    assert decide_on(context, ACCEPT, item.version).outcome == "collecting"
