"""Small graphs that ask in every way there is. Each puts the answers that it got in `got`."""

import operator
from typing import Annotated, TypedDict

from langgraph.graph import START, StateGraph
from langgraph.types import Send, interrupt

PAY = "Pay? (yes/no)"


class State(TypedDict, total=False):
    amount: int
    got: Annotated[list, operator.add]


def once(state):
    return {"got": [interrupt(PAY)]}


def twice(state):
    return {"got": [interrupt(PAY), interrupt(PAY)]}


def pay(state):
    return {"got": ["paid"]}


def in_turn(*nodes):
    """Functions, or (name, node) pairs."""
    named = [each if isinstance(each, tuple) else (each.__name__, each) for each in nodes]
    return StateGraph(State).add_sequence(named).add_edge(START, named[0][0])


def side_by_side(**nodes):
    builder = StateGraph(State)
    for name, node in nodes.items():
        builder.add_node(name, node).add_edge(START, name)
    return builder


def hidden(subgraph):
    """Called as a tool calls one, where LangGraph cannot find it beforehand."""
    tools = {"delegate": subgraph}
    return lambda state: {"got": tools["delegate"].invoke({})["got"]}


def asks_then_calls(subgraph):
    call = hidden(subgraph)
    return lambda state: {"got": [interrupt(PAY), *call(state)["got"]]}


def loop():
    return in_turn(once).add_conditional_edges(
        "once", lambda state: "once" if len(state["got"]) < 3 else "__end__"
    )


def fan_out():
    builder = StateGraph(State).add_node(once)
    return builder.add_conditional_edges(START, lambda state: [Send("once", {})] * 2)


# Each with the number of questions that it asks.
ASKERS = {
    "a loop": (loop, 3),
    "parallel": (lambda: side_by_side(once=once, twice=twice), 3),
    "a subgraph": (lambda: in_turn(("child", in_turn(twice, once).compile())), 3),
    "a subgraph with memory": (
        lambda: in_turn(("child", in_turn(twice, once).compile(checkpointer=True))),
        3,
    ),
    "parallel in a subgraph": (lambda: in_turn(("child", fan_out().compile())), 2),
    "a hidden subgraph": (
        lambda: in_turn(("tool", asks_then_calls(in_turn(twice).compile()))),
        3,
    ),
}
