import pytest

from reviewqueue.questions import read
from reviewqueue.questions.model import Answer, RawQuestion, Tone
from tests.sources.ag_ui.wire import APPROVAL

CALL = {"id": "1", "reason": "tool_call", "tool_call": {"name": "pay", "args": {"a": 1, "b": 2}}}
AG_UI = {"protocol": "ag-ui"}


def test_a_tool_approval_sends_its_verdict_and_an_edit_sends_every_argument():
    reading = read(RawQuestion(CALL | AG_UI | {"responseSchema": APPROVAL}))
    answers = [Answer("approve"), Answer("reject"), Answer("edit", {"a": 5})]
    assert [reading.resume([each], "reviewer") for each in answers] == [
        {"approved": True},
        {"approved": False},
        {"approved": True, "editedArgs": {"a": 5, "b": 2}},
    ]


def test_a_tool_call_with_no_schema_is_approved_or_rejected():
    reading = read(RawQuestion(CALL | AG_UI))
    [part] = reading.question.parts
    sent = {each.label: reading.resume([Answer(each.id)], "reviewer") for each in part.choices}
    assert sent == {"Approve": {"approved": True}, "Reject": {"approved": False}}


def schema_with(**properties):
    return {"type": "object", "properties": properties, "required": list(properties)}


@pytest.mark.parametrize(
    "payload",
    [
        CALL,
        CALL | {"responseSchema": APPROVAL},
        CALL | AG_UI | {"responseSchema": schema_with(approved={"type": "string"})},
        CALL | AG_UI | {"responseSchema": schema_with(approved={"type": "boolean"}, pin={})},
        {"id": "1", "reason": "confirmation", "message": "Ship it?"},
        {"id": "1", "reason": "input_required", "message": "Ship it?"} | AG_UI,
        {"reason": "confirmation", "responseSchema": {"type": "boolean", "const": True}} | AG_UI,
    ],
)
def test_there_is_no_yes_or_no_where_the_specification_gives_no_value(payload):
    [part] = read(RawQuestion(payload)).question.parts
    assert {choice.tone for choice in part.choices} == {Tone.NEUTRAL}
