"""Graphs that wait by ending with `stage` at WAITING. `result` is replaced, and `log` appends."""

import operator
from typing import Annotated, Any, TypedDict

from langgraph.graph import END, START, StateGraph

from tests.graphs.record import record


class State(TypedDict, total=False):
    stage: str
    amount: int
    result: Any
    log: Annotated[list, operator.add]


def wait(state):
    return {"stage": "WAITING"}


def act(state):
    record(state.get("amount"), state.get("result") or state.get("log"))
    return {"stage": "DONE"}


def answered(state):
    return state.get("stage") == "WAITING" and bool(state.get("result") or state.get("log"))


def _builder():
    return StateGraph(State).add_node(wait).add_node(act)


# A new run finds the answer.
routed = (
    _builder()
    .add_conditional_edges(START, lambda s: "act" if answered(s) else "wait", ["act", "wait"])
    .compile()
)
# The edge that leaves the waiting node finds it.
edged = (
    _builder()
    .add_edge(START, "wait")
    .add_conditional_edges("wait", lambda s: "act" if answered(s) else END, ["act", END])
    .compile()
)
# Two nodes end together, so the server cannot tell as which of them to write.
forked = (
    StateGraph(State)
    .add_node(wait)
    .add_node("beside", lambda state: {"amount": 1})
    .add_edge(START, "wait")
    .add_edge(START, "beside")
    .compile()
)
