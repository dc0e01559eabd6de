"""Graphs that stop at a static breakpoint, with no question."""

from typing import Any, TypedDict

from tests.graphs.chain import chain
from tests.graphs.record import record


class State(TypedDict, total=False):
    amount: Any
    paid: bool


def prepare(state):
    return {"paid": False}


def pay(state):
    record(None, state.get("amount"))
    return {"paid": True}


plain = chain(State, prepare=prepare, pay=pay, interrupt_before=["pay"])
nested = chain(State, child=plain)
