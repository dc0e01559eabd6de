"""Graphs that stop at a static breakpoint, with no question."""

import operator
from typing import Annotated, Any, TypedDict

from langgraph.graph import START, StateGraph
from langgraph.types import Send

from tests.graphs.chain import chain, side_by_side
from tests.graphs.record import ask_and_record, record


class State(TypedDict, total=False):
    amount: Any
    paid: bool


class Ledger(TypedDict, total=False):
    amount: int
    total: Annotated[int, operator.add]
    notes: Annotated[list[str], operator.add]


def notice(state):
    ask_and_record("Send the notice? (yes/no)")


def prepare(state):
    return {"paid": False}


def pay(state):
    record(None, state.get("amount"))
    return {"paid": True}


plain = chain(State, prepare=prepare, pay=pay, interrupt_before=["pay"])
nested = chain(State, child=plain)
beside_question = side_by_side(State, payments=plain, notice=notice)
before_sends = (
    StateGraph(State)
    .add_node("pay", lambda payment: record(None, payment["amount"]))
    .add_conditional_edges(
        START, lambda _: [Send("pay", {"amount": n}) for n in (5, 9000)], ["pay"]
    )
    .compile(interrupt_before=["pay"])
)
with_reducers = chain(
    Ledger,
    prepare=lambda state: None,
    pay=lambda state: record(None, state),
    interrupt_before=["pay"],
)
