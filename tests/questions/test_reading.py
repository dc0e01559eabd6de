import pytest

from reviewqueue.questions import read
from reviewqueue.questions.dialects import DIALECTS
from reviewqueue.questions.model import Kind, RawQuestion, Tone
from tests.questions.answering import (
    ALLOW_ALL,
    ask,
    human_interrupt,
    ids,
    middleware,
    problems,
    send,
)
from tests.questions.cases import CASE

PAY = middleware({"amount": 5})
APPROVE_ONLY = {"action_name": "pay", "allowed_decisions": ["approve"]}
URL_REQUEST = {"key": "a", "mode": "url", "url": "https://example.com", "message": "Pay"}
NEAR_MISSES = {
    "no config": {"action_request": {"action": "pay", "args": {}}},
    "nothing allowed": human_interrupt({}, {"allow_accept": False}),
    "a flag that is text": human_interrupt({}, ALLOW_ALL | {"allow_accept": "false"}),
    "a flag that is a number": human_interrupt({}, {"allow_accept": 1}),
    "args that are text": human_interrupt("amount=5"),
    "a stranger in the list": [human_interrupt({}), "and this"],
    "configs that disagree": PAY | {"review_configs": [*PAY["review_configs"], APPROVE_ONLY]},
    "no config for the tool": PAY | {"review_configs": [APPROVE_ONLY | {"action_name": "other"}]},
    "an unknown decision": middleware({}, ["approve", "escalate"]),
    "no decision": middleware({}, []),
    "no request": PAY | {"action_requests": []},
    "two spellings that disagree": PAY
    | {"action_requests": [{"name": "pay", "args": {"n": 1}, "arguments": {"n": 9}}]},
    "a broken args schema": middleware({}, args_schema={"type": "money"}),
    "a near miss that also says yes/no": middleware({}, []) | {"message": "Pay? (yes/no)"},
    "per call without its schema": CASE["per_call_edit"].payload,
    "a repeated elicitation key": {"type": "mcp_elicitation", "requests": [URL_REQUEST] * 2},
    "an unknown kind of question": {
        "type": "ask_user",
        "questions": [{"question": "?", "type": 1}],
    },
    "an unknown draft action": {"type": "approval", "draft": "Hi", "actions": ["approve", "hold"]},
}


@pytest.mark.parametrize("payload", NEAR_MISSES.values(), ids=NEAR_MISSES)
def test_a_near_miss_says_why_and_takes_only_a_free_answer(payload):
    reading = ask(payload)
    (choice,) = reading.question.parts[0].choices
    assert (reading.question.dialect, choice.tone) == ("free", Tone.NEUTRAL)
    assert choice.hint.startswith("This looks like")
    assert send(reading, {"choice": "submit", "value": [1]}) == [1]


def test_json_text_with_a_repeated_key_is_not_interpreted():
    text = '{"message": "Pay 5? (yes/no)", "message": "Pay 9000? (yes/no)"}'
    assert ask(text).question.dialect == "free"


def test_a_breakpoint_shows_the_next_node_and_the_state_and_continues():
    reading = read(RawQuestion({"next": ["pay"], "state": {"amount": 5}}, kind=Kind.BREAKPOINT))
    assert reading.question.title == "Paused before pay"
    assert reading.question.details == {"state": {"amount": 5}}
    assert send(reading, {"choice": "continue"}) is None


def test_a_payload_past_the_limits_takes_no_answer():
    nested = []
    for _ in range(5000):
        nested = [nested]
    for reading in (
        read(RawQuestion("This is larger than 8 MB.", kind=Kind.TOO_LARGE)),
        ask(nested),
    ):
        assert (reading.question.dialect, reading.question.parts) == ("too_large", ())
        assert "too large" in problems(reading)[0].message


def test_a_fault_in_a_dialect_leaves_the_question_answerable(monkeypatch, caplog):
    monkeypatch.setitem(DIALECTS, "a HumanInterrupt", lambda seen: 1 / 0)
    assert send(ask("Go?"), {"choice": "submit", "text": "go"}) == "go"
    assert "ZeroDivisionError" in caplog.text


def test_a_free_answer_suggests_the_listed_options_and_keeps_the_rest_in_sight():
    payload = {"title": "Venue", "message": "Pick **one**", "options": ["Mill", 0, False], "id": 7}
    question = ask(payload).question
    assert (question.title, question.description) == ("Venue", "Pick **one**")
    assert question.parts[0].args == {"options": ["Mill", 0, False], "id": 7}
    assert repr(question.parts[0].choices[0].suggestions) == "('Mill', 0, False)"


def test_a_query_under_review_is_an_argument_and_not_markdown():
    question = ask({"question": "Run this?", "query": "SELECT a*b*c"}).question
    assert (question.description, question.parts[0].args) == ("", {"query": "SELECT a*b*c"})


def test_a_title_is_one_short_line_and_the_description_keeps_what_it_leaves_out():
    text = "## Pay\x00 \ud800\u202e" + "x" * 500 + "\nmore"
    question = ask(text).question
    assert question.title == "Pay\ufffd \ufffd\ufffd" + "x" * 112 + "…"
    assert question.description == text


def test_a_contract_that_cannot_fit_the_schema_beside_it_gives_way_to_the_schema():
    reading = ask(human_interrupt({}), {"type": "boolean"})
    assert reading.question.parts[0].choices[0].schema == {"type": "boolean"}
    assert send(reading, {"choice": "submit", "value": False}) is False


def test_a_schema_beside_a_contract_checks_the_final_value():
    schema = {"type": "array", "items": {"properties": {"type": {"enum": ["accept", "edit"]}}}}
    reading = ask(human_interrupt({}), schema)
    assert ids(reading) == ["accept", "edit", "response", "ignore"]
    assert send(reading, {"choice": "accept"})[0]["type"] == "accept"
    assert '"accept", "edit"' in problems(reading, {"choice": "ignore"})[0].message


@pytest.mark.parametrize(
    ("payload", "matters"),
    [
        (human_interrupt({"n": 1}, {"allow_accept": True}), True),
        (human_interrupt({"n": "1"}, {"allow_accept": True}), False),
        (human_interrupt({"n": 1}, {"allow_respond": True}), False),
        (PAY, False),
    ],
)
def test_sending_strings_moves_the_version_only_where_it_changes_a_value(payload, matters):
    assert (ask(payload).version != ask(payload, send_strings=True).version) is matters
