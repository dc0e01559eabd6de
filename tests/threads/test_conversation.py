import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reviewqueue.sources.langgraph.checkpoints import Scope
from reviewqueue.threads.conversation import Call, Message, Piece, conversations
from reviewqueue.web.threads import render

ARGS, RESULT = {"amount": 5}, '{"paid": true}'
USE = {"type": "tool_use", "id": "c1", "name": "pay", "input": ARGS}
USED = {"type": "tool_result", "tool_use_id": "c1", "content": RESULT}
CALL = {"id": "c1", "name": "pay", "args": ARGS}
FUNCTION = {"name": "pay", "arguments": '{"amount": 5}'}


def serialised(kind, **fields):
    return {"lc": 1, "type": "constructor", "id": ["langchain_core", kind], "kwargs": fields}


SHAPES = {
    "LangChain": [
        {"type": "human", "content": "Pay."},
        {"type": "ai", "content": "", "tool_calls": [CALL]},
        {"type": "tool", "tool_call_id": "c1", "content": RESULT},
    ],
    "LangChain, edited, over Anthropic": [
        ["user", "Pay."],
        {"type": "ai", "content": [USE | {"input": {"amount": 9}}], "tool_calls": [CALL]},
        {"type": "tool", "tool_call_id": "c1", "content": RESULT},
    ],
    "LangChain, serialised": [
        serialised("HumanMessage", content="Pay."),
        serialised("AIMessageChunk", content="", tool_calls=[CALL]),
        serialised("ToolMessage", content=RESULT, tool_call_id="c1"),
    ],
    "OpenAI": [
        {"role": "user", "content": [{"type": "text", "text": "Pay."}]},
        {"role": "assistant", "content": None, "tool_calls": [{"id": "c1", "function": FUNCTION}]},
        {"role": "tool", "tool_call_id": "c1", "content": RESULT},
    ],
    "OpenAI Responses": [
        {"type": "message", "role": "user", "content": [{"type": "input_text", "text": "Pay."}]},
        {"type": "function_call", "id": "fc", "call_id": "c1", **FUNCTION},
        {"type": "function_call_output", "call_id": "c1", "output": RESULT},
    ],
    "Anthropic": [
        {"role": "user", "content": "Pay."},
        {"role": "assistant", "content": [USE]},
        {"role": "user", "content": [USED]},
    ],
}


def read(rows):
    [conversation] = conversations([Scope((), {"messages": rows})])
    return conversation


@pytest.mark.parametrize("shape", SHAPES)
def test_each_shape_reads_as_the_same_conversation(shape):
    assert read(SHAPES[shape]).messages == [
        Message("Person", pieces=[Piece("text", "Pay.")]),
        Message("Agent", calls=[Call("c1", "pay", ARGS, [Piece("value", {"paid": True})])]),
    ]


def test_what_cannot_be_paired_or_read_is_still_shown():
    rows = [{"type": "tool", "tool_call_id": "gone", "content": "Paid."}, {"odd": 1}]

    assert [message.pieces for message in read(rows).messages] == [
        [Piece("text", "Paid.")],
        [Piece("value", {"odd": 1})],
    ]


def test_the_latest_are_apart_from_the_earlier():
    conversation = read(list("abcdef"))

    assert [each.pieces[0].value for each in conversation.earlier] == ["a", "b"]
    assert len(conversation.latest) == 4


def test_a_subgraphs_messages_replace_those_that_they_carry_on():
    notes = [{"role": "user", "content": "Apart."}]
    outer = Scope((), {"messages": ["a"], "notes": notes, "rows": [{"type": "ai"}]})

    found = conversations([outer, Scope(("child",), {"messages": ["a", "b"]})])

    assert [each.where for each in found] == [("notes",), ("child", "messages")]


def test_a_value_past_the_limit_is_named_and_hides_no_other():
    shown = render.state_tree({"scan": "x" * 2_000_000, "amount": 731})

    assert "Too large to show here: 2,000,000 characters" in shown
    assert "731" in shown
    assert len(shown) < 2000


KEYS = "type role content tool_calls function id name text kwargs tool_call_id args <script>"
WORDS = "ai tool user text tool_use tool_result thinking c1 <script> {"
VALUES = st.recursive(
    st.none() | st.integers() | st.sampled_from(WORDS.split()),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(KEYS.split()), inner, max_size=5)
    ),
    max_leaves=15,
)


@settings(derandomize=True, max_examples=75, deadline=None)
@given(st.lists(VALUES, min_size=1, max_size=3))
def test_any_messages_are_shown_as_text(rows):
    [shown] = render.conversations([read(rows)])

    pieces = [render.state_tree(rows), *(each.body for each in shown.latest)]
    pieces += [call.args + call.result for each in shown.latest for call in each.calls]
    assert "<script" not in "".join(pieces)
