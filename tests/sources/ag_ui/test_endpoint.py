"""How a run's stream is read, and what each way of ending says about whether it ran."""

import itertools

import pytest

from reviewqueue.sources.ag_ui import endpoint
from reviewqueue.sources.ag_ui.events import events_in
from reviewqueue.sources.ag_ui.pause import Place, resuming
from reviewqueue.sources.ag_ui.run_parser import pause_in
from reviewqueue.sources.base import Rejected, Target, Unavailable, Untraceable
from tests.sources.ag_ui import wire
from tests.sources.ag_ui.wire import FINISHED, STARTED, confirmation, outcome


@pytest.fixture
def server():
    with wire.serving() as running:
        yield running


def run(server):
    return endpoint.run(Target(server.url), {"threadId": "t"}, lambda: None)


@pytest.mark.parametrize("end", [b"\n", b"\r\n", b"\r"])
def test_events_are_read_however_their_lines_end_and_their_bytes_are_split(end):
    lines = [b": ping", b"", b"event: x", b'data: {"a":', 'data:"é\u2028"}'.encode(), b""]
    stream = end.join([*lines, b'data: {"b": NaN}', b"", b'data: {"cut": 1}', b""])
    for size in (1, 2, 7, len(stream)):
        chunks = [stream[start : start + size] for start in range(0, len(stream), size)]
        assert list(events_in(chunks)) == [{"a": "é\u2028"}, {"b": "NaN"}]


@pytest.mark.parametrize(
    ("reply", "error", "words"),
    [
        (401, Unavailable, "refused the headers"),
        (409, Unavailable, "busy"),
        (422, Rejected, "HTTP 422"),
        (307, Rejected, "last slash"),
        (303, Untraceable, "redirect"),
        (502, Untraceable, "HTTP 502"),
        ([STARTED, wire.langgraph_event("1", "Pay?"), wire.CUT], Untraceable, "was cut"),
        ([STARTED], Untraceable, "without RUN_FINISHED"),
        ([b"<html>Sign in</html>"], Untraceable, "not an AG-UI event stream"),
        ([b"data: {oops\n\n", FINISHED], Untraceable, "not a JSON object"),
        ([outcome({"reason": "confirmation"})], Untraceable, "with ids"),
        ([FINISHED | {"outcome": {"type": "deferred"}}], Untraceable, "neither a success"),
        ([*[wire.langgraph_event("", "Pay?")] * 2, FINISHED], Untraceable, "lack ids"),
        ([wire.trpc_interrupt("k", "Pay?", checkpoint=""), FINISHED], Untraceable, "saver"),
    ],
)
def test_a_failure_says_whether_the_run_can_have_happened(server, reply, error, words):
    server.replies.append(reply)
    with pytest.raises(error, match=words):
        run(server)
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("limit", "value", "piece", "words"),
    [
        ("MAX_RUN_SECONDS", 0.3, b": ping\n\n", "did not end"),
        ("MAX_RUN_BYTES", 100_000, b"data: " + b"x" * 9000, "more than 256 MB"),
    ],
    ids=["endless", "huge"],
)
def test_a_stream_past_a_limit_is_hung_up_on(server, monkeypatch, limit, value, piece, words):
    monkeypatch.setattr(endpoint, limit, value)
    server.replies.append(itertools.repeat(piece, 5_000_000))
    with pytest.raises(Untraceable, match=words):
        run(server)


def request_for(events, *answers):
    places = map(Place.of, pause_in(events).posed("pause"))
    return resuming("t", list(zip(places, answers, strict=True)))


def test_ag_ui_langgraph_without_ids_gets_a_bare_answer_only_if_it_would_arrive_unchanged():
    events = [wire.langgraph_event("", "How many?"), FINISHED]
    assert request_for(events, "5")["forwardedProps"] == {"command": {"resume": '"5"'}}
    assert request_for(events, False)["forwardedProps"] == {"command": {"resume": False}}
    for lost in (None, {}):
        with pytest.raises(Rejected, match="Nothing was sent"):
            request_for(events, lost)


def test_a_number_that_go_would_round_is_not_sent():
    with pytest.raises(Rejected, match="round"):
        request_for(wire.trpc_interrupt("k", "Which account?"), 2**53 + 1)


def test_a_tool_call_is_found_in_chunks_or_in_the_messages():
    chunk = {"type": "TOOL_CALL_CHUNK"}
    call = {"id": "b", "function": {"name": "refund", "arguments": '{"amount": 2}'}}
    pause = pause_in(
        [
            chunk | {"toolCallId": "a", "toolCallName": "pay", "delta": '{"amount"'},
            chunk | {"delta": ": 1}"},
            {"type": "MESSAGES_SNAPSHOT", "messages": [{"id": "m", "toolCalls": [call]}]},
            outcome(confirmation("1", toolCallId="a"), confirmation("2", toolCallId="b")),
        ]
    )
    assert [each.asked.payload["tool_call"] for each in pause.interrupts] == [
        {"name": "pay", "args": {"amount": 1}},
        {"name": "refund", "args": {"amount": 2}},
    ]
