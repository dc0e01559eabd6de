import pytest

from reviewqueue.lib.jsontext import dump
from tests.questions.answering import ask, human_interrupt, middleware, problems, send

PAY = ask(human_interrupt({"amount": 1, "to": {"bank": "A", "iban": "007"}}))


@pytest.mark.parametrize(
    ("answer", "field", "path", "words"),
    [
        ({"choice": "approve"}, "choice", (), "Choose from: accept, edit, response, ignore"),
        ({"choice": "accept", "args": {"amount": 2}}, "args", (), "does not send changed"),
        ({"choice": "ignore", "text": "Why"}, "text", (), "does not send text"),
        ({"choice": "accept", "value": None}, "value", (), "does not send a value"),
        ({"choice": "response"}, "text", (), "needs some text"),
        ({"choice": "response", "text": " \r\n"}, "text", (), "needs some text"),
        ({"choice": "response", "text": "a\x00"}, "text", (), "U+0000"),
        ({"choice": "edit"}, "args", (), "Nothing was changed"),
        ({"choice": "edit", "args": {"amount": 1}}, "args", (), "choose “Accept”"),
        ({"choice": "edit", "args": {"action": "wipe"}}, "args", ("action",), "not one of"),
        ({"choice": "edit", "args": {"amount": 2**64}}, "args", ("amount",), "too large"),
        ({"choice": "edit", "args": {"amount": -(2**63) - 1}}, "args", ("amount",), "too large"),
        ({"choice": "edit", "args": {"to": ["\ud800"]}}, "args", ("to", 0), "U+D800"),
        ({"choice": "edit", "args": {"to": {"\x00": 1}}}, "args", ("to",), "U+0000"),
    ],
)
def test_an_invalid_answer_is_refused_at_its_field(answer, field, path, words):
    (problem,) = problems(PAY, answer)
    assert (problem.part, problem.field, problem.path) == (0, field, path)
    assert words in problem.message


def test_every_part_needs_an_answer_and_each_reports_its_own_problem():
    reading = ask([human_interrupt({})] * 3)
    assert "takes 3 answers" in problems(reading, {"choice": "accept"})[0].message
    found = problems(reading, {"choice": "response"}, {"choice": "accept"}, {"choice": "no"})
    assert [(each.part, each.field) for each in found] == [(0, "text"), (2, "choice")]


@pytest.mark.parametrize("amount", [True, 1.0, "1", 2**64 - 1, -(2**63)])
def test_an_edit_keeps_its_type_and_leaves_the_rest_in_order(amount):
    edits = {"to": {"iban": "007", "bank": "A"}, "amount": amount}
    (sent,) = send(PAY, {"choice": "edit", "args": edits})
    assert dump(sent["args"]["args"]) == dump(
        {"amount": amount, "to": {"bank": "A", "iban": "007"}}
    )


def test_an_unchanged_edit_is_taken_when_it_is_the_only_way_to_say_yes():
    reading = ask(human_interrupt({"n": 1}, {"allow_edit": True, "allow_ignore": True}))
    assert send(reading, {"choice": "edit"})[0]["args"]["args"] == {"n": 1}


def test_accept_refuses_to_echo_a_number_that_would_be_rounded():
    payload = human_interrupt({"id": 10**30})
    assert "too large" in problems(ask(payload), {"choice": "accept"})[0].message
    (sent,) = send(ask(payload, send_strings=True), {"choice": "accept"})
    assert sent["args"]["args"] == {"id": str(10**30)}


def test_an_edit_may_add_only_an_argument_that_the_schema_declares():
    schema = {"properties": {"n": {"type": "integer"}, "note": {"type": "string"}}}
    reading = ask(middleware({"n": 1}, args_schema=schema))
    (decision,) = send(reading, {"choice": "edit", "args": {"note": "Hi"}})["decisions"]
    assert decision["edited_action"] == {"name": "pay", "args": {"n": 1, "note": "Hi"}}
    assert problems(reading, {"choice": "edit", "args": {"name": "x"}})[0].path == ("name",)
    assert problems(reading, {"choice": "edit", "args": {"n": "2"}})[0].path == ("n",)


def test_a_free_answer_is_any_value_or_text_but_not_both_or_neither():
    reading = ask("Next?")
    for value in (None, False, 0, "", {}, []):
        assert dump(send(reading, {"choice": "submit", "value": value})) == dump(value)
    assert send(reading, {"choice": "submit", "text": " true "}) == " true "
    assert problems(reading, {"choice": "submit"})[0].field == "value"
    assert problems(reading, {"choice": "submit", "text": "a", "value": 1})[0].field == "text"
