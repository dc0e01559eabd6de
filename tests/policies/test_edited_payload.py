"""A condition that reads `payload` cannot be got round by editing the question."""

import pytest

from reviewqueue.core.access import OPERATOR
from reviewqueue.decisions.decide import decide
from reviewqueue.inboxes import rules
from reviewqueue.lib import jsontext, large_json
from reviewqueue.policies.definition import PolicyDefinition
from reviewqueue.policies.edited_payload import edited_payload
from reviewqueue.policies.matching import match
from reviewqueue.questions.model import Answer, Kind, Part, Question, RawQuestion
from tests.rig.cast import human_interrupt
from tests.rig.policies import add_policy

ANY_LARGE = "payload.action_requests.exists(c, c.args.amount > 10000)"
APPROVE = Answer("approve")


def calls(*amounts):
    config = {"action_name": "pay", "allowed_decisions": ["approve", "edit"]}
    requests = [{"name": "pay", "args": {"amount": amount}} for amount in amounts]
    return {"action_requests": requests, "review_configs": [config]}


def edit(amount):
    return Answer("edit", {"amount": amount})


@pytest.fixture
def is_held(cast, inbox, make_item):
    def answer(when, payload, answers, schema=None, **options):
        add_policy(inbox, when=when, approvals=2)
        item = make_item(payload, schema, **options)
        return decide(cast.reviewer.actor, item.pk, answers, None).outcome == "collecting"

    return answer


@pytest.mark.parametrize(
    ("when", "payload", "answers", "held"),
    [
        (ANY_LARGE, calls(50), [edit(50_000)], True),
        (ANY_LARGE, calls(50), [edit(60)], False),
        (ANY_LARGE, calls(50_000), [edit(60)], True),
        (ANY_LARGE, jsontext.dump(calls(50)), [edit(50_000)], True),
        ("payload.action_requests[1].args.amount > 100", calls(5, 5), [APPROVE, edit(900)], True),
        ("payload.action_requests[1].args.amount > 100", calls(5, 5), [edit(900), APPROVE], False),
        ("payload[0].action_request.args.amount > 100", human_interrupt(), [edit(900)], True),
        ("args.amount > payload.action_requests[0].args.amount", calls(5), [edit(6)], True),
    ],
)
def test_the_condition_is_tried_on_the_payload_as_edited(is_held, when, payload, answers, held):
    assert is_held(when, payload, answers) == held


@pytest.mark.parametrize(("amount", "held"), [(9000, True), (40, False)])
def test_so_is_a_breakpoints_state(is_held, amount, held):
    payload, keys = {"next": ["pay"], "state": {"amount": 100}}, {"properties": {"amount": {}}}

    when = "payload.state.amount > 1000"
    assert is_held(when, payload, [edit(amount)], keys, kind=Kind.BREAKPOINT) == held


@pytest.mark.parametrize(("value", "held"), [({"amount": 9000}, True), ({"note": "Fine"}, False)])
def test_a_form_that_gives_a_value_of_the_payload_anew_is_an_edit(is_held, value, held):
    answers = [Answer("submit", value=value)]

    assert is_held("payload.amount > 1000", {"amount": 5}, answers, {"type": "object"}) == held


@pytest.mark.parametrize(
    ("when", "answer", "held"),
    [
        ("payload.cents > 100000", edit(6), True),
        ("payload.cents > 100000", Answer("pay"), False),
        ("args.amount > 1000", edit(6), False),
    ],
)
def test_where_it_cannot_be_rebuilt_any_edit_meets_the_demands(is_held, inbox, when, answer, held):
    choices = [
        {"id": "pay", "label": "Pay", "tone": "yes", "reply": "true"},
        {"id": "edit", "label": "Edit", "tone": "yes", "asks": "args", "reply": "args"},
    ]
    rule = {"name": "Cents", "when": "true", "args": "{'amount': payload.cents / 100}"}
    rules.save(OPERATOR, inbox, rule | {"choices": choices})

    assert is_held(when, {"cents": 500}, [answer]) == held


def test_equal_large_calls_each_keep_their_own_edit():
    half = large_json.LARGE // 2
    args = {"amount": 1, "first": "a" * half, "second": "b" * half}
    payload = large_json.load(jsontext.dump([{"args": args}] * 2))
    assert payload[0]["args"] is payload[1]["args"]
    answers = [Answer("edit", {"amount": amount}) for amount in (9000, 2)]

    edited = edited_payload(payload, Kind.INTERRUPT, [Part("pay", args, ())] * 2, answers)

    assert [each["args"]["amount"] for each in edited] == [9000, 2]


def test_only_a_condition_that_reads_the_payload_needs_it_rebuilt():
    asked = RawQuestion({"total": 1})
    question = Question("rule", "Pay", (Part("pay", {"amount": 1}, ()),))

    doubts = [
        match(
            PolicyDefinition(name="P", when=when), asked, question, [Answer("edit", {"amount": 2})]
        ).doubt
        for when in ("payload.total > 5", "action == 'payload'")
    ]

    assert ["cannot be rebuilt" in each for each in doubts] == [True, False]
