"""Elicitation, ask_user, CopilotKit and draft approval, beyond their cases in payloads.json."""

from tests.questions.answering import ask, ids, problems, send
from tests.questions.cases import CASE

ELICITATION = ask(CASE["mcp_elicitation_form_and_url"].payload)


def test_an_address_is_shown_and_accepted_without_content():
    assert ELICITATION.question.parts[1].args == {"url": "https://pay.example.com/r/1"}
    assert send(ELICITATION, {"choice": "cancel"}, {"choice": "accept"}) == {
        "responses": {"size": {"action": "cancel"}, "pay": {"action": "accept"}}
    }


def test_elicited_content_must_fit_its_schema_and_be_flat():
    for content, words in (({}, "is required"), ({"seats": 1, "more": {}}, "named fields")):
        (problem,) = problems(
            ELICITATION, {"choice": "accept", "value": content}, {"choice": "decline"}
        )
        assert words in problem.message


def test_ask_user_sends_each_option_exactly_and_takes_an_answer_of_ones_own():
    values = ["submit", "two\nlines", "option-1"]
    question = {
        "question": "Which?",
        "type": "multiple_choice",
        "choices": [{"value": v} for v in values],
    }
    reading = ask({"type": "ask_user", "questions": [question]})
    *options, own = ids(reading)
    assert [send(reading, {"choice": each})["answers"][0] for each in options] == values
    assert send(reading, {"choice": own, "text": "Neither"}) == {"answers": ["Neither"]}


def test_an_optional_ask_user_question_may_be_left_empty():
    question = {"question": "Notes?", "type": "text", "required": False}
    reading = ask({"type": "ask_user", "questions": [question]})
    assert send(reading, {"choice": "submit"}) == {"answers": [""]}


def test_a_copilotkit_action_shows_its_arguments_and_takes_text():
    reading = ask({"__copilotkit_interrupt_value__": {"action": "wipe", "args": {"disk": 1}}})
    assert (reading.question.title, reading.question.parts[0].args) == ("wipe", {"disk": 1})
    assert send(reading, {"choice": "submit", "text": "CANCEL"}) == "CANCEL"


def test_a_draft_offers_its_listed_actions_and_cannot_be_edited_to_nothing():
    reading = ask({"type": "approval", "draft": "Hi", "actions": ["edit", "approve"]})
    assert ids(reading) == ["approve", "edit"]
    assert send(reading, {"choice": "approve"}) == {"action": "approve"}
    assert problems(reading, {"choice": "edit", "args": {"draft": " "}})[0].path == ("draft",)


def multi_select(**more):
    choices = [{"value": "Köln, Süd"}, {"value": "Leeds"}]
    question = {"question": "Which depots?", "type": "multi_select", "choices": choices, **more}
    return ask({"type": "ask_user", "questions": [question]})


def test_a_multi_select_sends_a_json_array_inside_a_string():
    sent = send(multi_select(), {"choice": "submit", "value": ["Köln, Süd", "Leeds"]})
    assert sent == {"answers": ['["Köln, Süd", "Leeds"]']}


def test_a_multi_select_takes_unlisted_answers_only_as_other_ones():
    assert problems(multi_select(), {"choice": "submit", "value": ["York"]})[0].path == (0,)
    assert send(multi_select(), {"choice": "other", "value": ["York"]}) == {"answers": ['["York"]']}


def test_only_an_optional_multi_select_may_be_left_empty():
    nothing = {"choice": "submit", "value": []}
    assert "too few" in problems(multi_select(), nothing)[0].message
    assert send(multi_select(required=False), nothing) == {"answers": ["[]"]}


def test_an_elicitation_checks_an_address():
    schema = {"type": "object", "properties": {"site": {"type": "string", "format": "uri"}}}
    request = {"key": "k", "mode": "form", "requested_schema": schema}
    reading = ask({"type": "mcp_elicitation", "requests": [request]})
    for site in ("https://example.com/a%20b?c=ü", "mailto:depot@example.com", "urn:isbn:1"):
        sent = send(reading, {"choice": "accept", "value": {"site": site}})
        assert sent["responses"]["k"]["content"] == {"site": site}
    for site in ("", "example.com", "https://", "https://a b", "https://a:x", "https://[", "a:%z"):
        [problem] = problems(reading, {"choice": "accept", "value": {"site": site}})
        assert "must be a full address" in problem.message
