"""Graphs that ask one question at a time."""

import asyncio
from typing import Any, TypedDict

from langgraph.graph import END, START, StateGraph

from tests.graphs.chain import chain
from tests.graphs.record import ask_and_record, record, take_answer


class State(TypedDict, total=False):
    payload: Any
    response_schema: Any
    first: Any
    second: Any
    seconds: float
    answer: Any


def asks(key):
    def node(state):
        return {"answer": ask_and_record(state.get(key, f"{key}?"), state.get("response_schema"))}

    return node


def asks_both(*keys):
    def node(state):
        payloads = [state.get(key, f"{key}?") for key in keys]
        # The node starts over at each resume, so it acts only once it has every answer.
        answers = [take_answer(payload) for payload in payloads]
        for payload, answer in zip(payloads, answers, strict=True):
            record(payload, answer)
        return {"answer": answers}

    return node


def fail(state):
    raise RuntimeError("The ledger is closed")


async def sleep(state):
    await asyncio.sleep(state.get("seconds", 1))


ask = chain(State, ask=asks("payload"))
two_nodes = chain(State, ask_first=asks("first"), ask_second=asks("second"))
two_in_one = chain(State, ask=asks_both("first", "second"))
ask_twice = chain(State, ask=asks_both("payload", "payload"))
subgraph = chain(State, child=two_nodes)
booked_first = chain(
    State, depot=chain(State, book=lambda state: record(None, "booked"), ask=asks("payload"))
)
fails_later = chain(State, ask=asks("payload"), fail=fail)
slow = chain(State, ask=asks("payload"), sleep=sleep)
loop = (
    StateGraph(State)
    .add_node("ask", asks("payload"))
    .add_edge(START, "ask")
    .add_conditional_edges("ask", lambda state: END if state["answer"] == "done" else "ask")
    .compile()
)
