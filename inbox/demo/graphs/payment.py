"""A payment that asks once. How many people must approve it is the inbox's affair."""

from typing import Any, TypedDict

from langgraph.graph import START, StateGraph
from langgraph.types import interrupt


class State(TypedDict):
    summary: str  # Markdown.
    payment: dict[str, Any]
    outcome: str


def pay(state: State) -> dict[str, str]:
    request = {
        "action_request": {"action": "send_payment", "args": state["payment"]},
        "config": {
            "allow_accept": True,
            "allow_edit": True,
            "allow_respond": False,
            "allow_ignore": True,
        },
        "description": state["summary"],
    }
    match interrupt([request]):
        case [{"type": "accept" | "edit", "args": {"args": paid}}]:
            return {"outcome": f"Paid {paid['amount']} {paid['currency']} to {paid['iban']}."}
    return {"outcome": "Did not pay."}


graph = StateGraph(State).add_node(pay).add_edge(START, "pay").compile()
