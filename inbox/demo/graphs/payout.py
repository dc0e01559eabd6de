"""A payout that stops at a static breakpoint. It asks nothing: a person lets it continue."""

from decimal import Decimal
from typing import TypedDict

from langgraph.graph import START, StateGraph


class State(TypedDict):
    payee: str
    invoices: dict[str, str]
    currency: str
    total: str
    outcome: str


def add_up(state: State) -> dict[str, str]:
    return {"total": str(sum(map(Decimal, state["invoices"].values())))}


def send_payout(state: State) -> dict[str, str]:
    return {"outcome": f"Paid {state['total']} {state['currency']} to {state['payee']}."}


graph = (
    StateGraph(State)
    .add_sequence([add_up, send_payout])
    .add_edge(START, "add_up")
    .compile(interrupt_before=["send_payout"])
)
