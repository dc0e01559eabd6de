"""The SDK makes every request, and reads every reply but a large one."""

from contextlib import closing

import pytest

from reviewqueue.lib import large_json
from reviewqueue.sources.base import Target, Uncertain
from reviewqueue.sources.langgraph.calls import Caller
from tests.sources.stub import reply

NUMBERS = [2**53 + 1, 2**64 - 1, 2**64, -(2**63), -(2**63) - 1, 10**30, 1.0, 1e22, -0.0, 5e-324]


def read(serve, body):
    with closing(Caller(Target(serve(reply(body)).url), None)) as caller:
        return caller.get("/info")


def test_a_large_reply_gives_the_same_values_and_builds_a_repeat_once(serve):
    values, long = [*NUMBERS, "é\0\U0001f600"], ["x" * large_json.LARGE]
    [small], [large, first, again] = read(serve, [values]), read(serve, [values, long, long])
    assert repr(large) == repr(small)
    assert first[0] is again[0]


@pytest.mark.parametrize("padding", [0, large_json.LARGE])
@pytest.mark.parametrize("body", [b"<html>", b"[NaN]", b"[1e999]", b'["\xff"]'])
def test_a_reply_that_is_not_json_may_have_been_carried_out(serve, body, padding):
    with pytest.raises(Uncertain, match="not a LangGraph server"):
        read(serve, body + b" " * padding)
