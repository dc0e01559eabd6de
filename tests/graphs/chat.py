"""Agents that ask once, and after that end each turn with a question in plain text."""

from typing import Annotated, Any

from langchain_core.language_models import GenericFakeChatModel
from langgraph.graph import START, StateGraph
from langgraph.graph.message import add_messages
from typing_extensions import TypedDict  # Only with this one does Python 3.11 give a schema.

from tests.graphs.record import ask_and_record, record


class Order(TypedDict, total=False):
    payload: Any


class State(Order, total=False):
    messages: Annotated[list[Any], add_messages]


def turn(state: State):
    heard = [[each.type, each.content] for each in state["messages"]]
    if heard:
        record(heard[:-1], heard[-1])
    if heard and heard[-1][1] == "crash":
        raise ValueError("The agent crashed")
    if not heard or heard[-1][1] == "ask":
        ask_and_record(state["payload"])
    words = f"Turn {len(heard) // 2 + 1} is done. Shall I **file** it?"
    return {"messages": [GenericFakeChatModel(messages=iter([words])).invoke("Report.")]}


plain = StateGraph(State).add_node(turn).add_edge(START, "turn").compile()
without_input = (
    StateGraph(State, input_schema=Order).add_node(turn).add_edge(START, "turn").compile()
)
