"""Graphs that ask several questions at once."""

import operator
from typing import Annotated, Any, TypedDict

from langgraph.graph import START, StateGraph
from langgraph.types import Send

from tests.graphs.chain import chain
from tests.graphs.record import ask_and_record


class State(TypedDict, total=False):
    payloads: list[Any]
    answers: Annotated[list[Any], operator.add]


def fan_out(state):
    return [Send("ask", {"payload": payload}) for payload in state["payloads"]]


def ask(task):
    return {"answers": [ask_and_record(task["payload"])]}


parallel = (
    StateGraph(State).add_node("ask", ask).add_conditional_edges(START, fan_out, ["ask"]).compile()
)
parallel_subgraph = chain(State, child=parallel)
