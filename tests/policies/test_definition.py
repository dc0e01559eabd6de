from datetime import timedelta

import pytest

from reviewqueue.lib.errors import Invalid
from reviewqueue.policies.definition import (
    STARTER_KEYS,
    ApprovalStage,
    Automatic,
    Deadline,
    PolicyDefinition,
    SetAnswer,
    parse_policy,
)
from reviewqueue.policies.summary import sentence

APPROVE, REFUSE = {"verdict": "approve"}, {"verdict": "refuse"}
STAGED = {
    "name": " Large payments ",
    "actions": ["pay", "refund"],
    "when": "double(args.amount) > 1000 && (node != 'test'\n)",
    "approvals": 4,
    "stages": [{"group": "Managers", "approvals": 2}, {"group": "Directors"}],
    "bar_starter": "owner",
    "assign_to": None,
    "assign_to_group": "Managers",
    "priority": 0,
    "deadline": {
        "after": "4h",
        "escalate_to": "Directors",
        "default": REFUSE | {"text": "Too late."},
        "default_after": 90,
    },
    "require_reason": True,
}


def test_every_key_is_read_and_summed_up():
    definition = parse_policy(STAGED)

    assert definition == PolicyDefinition(
        "Large payments",
        ("pay", "refund"),
        STAGED["when"],
        approvals=4,
        stages=(ApprovalStage("Managers", 2), ApprovalStage("Directors", 1)),
        bar_starter=("owner",),
        assign_to_group="Managers",
        priority=0,
        deadline=Deadline(
            timedelta(hours=4), "Directors", SetAnswer("refuse", "", "Too late."), timedelta(0, 90)
        ),
        require_reason=True,
    )
    assert sentence(definition) == (
        "For pay or refund, when amount is more than 1000 and “node != 'test'” holds: "
        "needs approvals in order, 2 from Managers, then 1 from Directors; "
        "needs approval by 4 different people in all; whoever started the run cannot approve; "
        "a refusal needs a reason; assigned to Managers; priority 0; due in 4 hours, "
        "then escalated to Directors, then refused by default 90 seconds later."
    )


def test_an_automatic_policy_is_live_unless_it_says_otherwise():
    live = parse_policy({"name": "A", "automatic": {"choice": "y", "spot_check": 0.07}})
    dry = parse_policy({"name": "A", "automatic": APPROVE | {"dry_run": True}})

    assert live.automatic == Automatic(SetAnswer(choice="y"), dry_run=False, spot_check=0.07)
    assert sentence(live) == (
        "For every action: answered with “y” automatically, with 7% held back for a person."
    )
    assert "would be approved automatically, but this is a dry run" in sentence(dry)


def test_the_starter_is_barred_by_the_usual_keys_or_by_listed_ones():
    assert parse_policy({"name": "A", "bar_starter": True}).bar_starter == STARTER_KEYS
    assert parse_policy({"name": "A", "bar_starter": ["a", "b"]}).bar_starter == ("a", "b")


def test_an_answer_s_text_can_hold_half_a_surrogate_pair():
    definition = parse_policy({"name": "A", "automatic": REFUSE | {"text": "No \ud83d"}})

    assert definition.automatic.answer.text == "No \ud83d"


@pytest.mark.parametrize(
    ("given", "field", "cause"),
    [
        ({"name": None, "approvals": 2}, "name", "is missing"),
        ({"name": "a\0b", "approvals": 2}, "name", "one line"),
        ({"aprovals": 2}, None, '"aprovals" is not a key'),
        ({"actions": ["pay"], "bar_starter": False}, None, "does nothing"),
        ({"actions": [], "automatic": APPROVE}, "actions", "or be left out"),
        ({"actions": "pay"}, "actions", "must be a list"),
        ({"actions": [1]}, "actions", "not a name"),
        ({"when": "args.amount >"}, "when", "not valid CEL"),
        ({"approvals": True}, "approvals", "whole number"),
        ({"approvals": 0}, "approvals", "from 1"),
        ({"priority": 101}, "priority", "from -100 to 100"),
        ({"stages": ["Managers"]}, "stages[0]", "JSON object"),
        ({"stages": [{}, {"approvals": 1.5}]}, "stages[1].approvals", "whole number"),
        ({"stages": [1] * 11}, "stages", "at most 10 stages"),
        ({"automatic": APPROVE | {"answer": None}}, "automatic", '"answer" is not a key'),
        ({"automatic": APPROVE | {"spot_check": True}}, "automatic.spot_check", "from 0 to 1"),
        ({"bar_starter": " "}, "bar_starter", "is missing"),
        ({"bar_starter": 1}, "bar_starter", "true, false"),
        ({"require_reason": "no"}, "require_reason", "true or false"),
        ({"deadline": {}}, "deadline.after", "how long"),
        ({"deadline": {"after": "1 week"}}, "deadline.after", "90s"),
        ({"deadline": {"after": "366d"}}, "deadline.after", "365d"),
        ({"deadline": {"after": -1}}, "deadline.after", "whole seconds"),
        ({"deadline": {"after": 1, "escalate": "A"}}, "deadline", "escalate_to"),
        ({"deadline": {"after": 1, "default_after": 1}}, "deadline.default_after", "needs a"),
        ({"automatic": {}}, "automatic.verdict", '"approve" or "refuse"'),
        ({"automatic": APPROVE | {"choice": "y"}}, "automatic.choice", "one of the two"),
        ({"automatic": APPROVE | {"spot_check": 10}}, "automatic.spot_check", "from 0 to 1"),
        ({"automatic": APPROVE, "approvals": 1}, "automatic", "cannot both"),
        ({"automatic": APPROVE, "bar_starter": True}, "automatic", "cannot both"),
        ({"automatic": REFUSE, "require_reason": True}, "automatic.text", "needs one too"),
        (
            {"stages": [{}], "deadline": {"after": 1, "default": APPROVE}},
            "deadline.default",
            "cannot approve",
        ),
    ],
)
def test_a_wrong_policy_names_the_key_and_the_cause(given, field, cause):
    with pytest.raises(Invalid) as refusal:
        parse_policy({"name": "A"} | given)

    assert refusal.value.field == field
    assert cause in str(refusal.value)
