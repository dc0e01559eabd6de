"""A refund that asks in a shape of its own. Nothing in the payload says that it wants a boolean.

Teach the inbox this question with the true/false preset. Any other answer jams the thread.
"""

from typing import TypedDict

from langgraph.graph import START, StateGraph
from langgraph.types import interrupt


class State(TypedDict):
    order: str
    amount: str
    reason: str
    earlier_refunds: int
    outcome: str


def approve_refund(state: State) -> dict[str, str]:
    approved = interrupt(
        {
            "kind": "refund",
            "question": f"Refund {state['amount']} on order {state['order']}?",
            "reason": state["reason"],
            "earlier_refunds": state["earlier_refunds"],
        }
    )
    if not isinstance(approved, bool):
        raise TypeError(f"A refund is answered with true or false, not {approved!r}")
    verb = "Refunded" if approved else "Did not refund"
    return {"outcome": f"{verb} {state['amount']} on order {state['order']}."}


graph = StateGraph(State).add_node(approve_refund).add_edge(START, "approve_refund").compile()
