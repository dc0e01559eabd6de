"""A bank's assistant that adds a beneficiary or raises a credit limit, after a background check.

It never calls interrupt(). Its run ends at a waiting stage, and a later run finds the result of
the check in the state.
"""

from typing import Any, TypedDict

from langgraph.graph import END, START, StateGraph

WAITING = "WAITING_FOR_BACKGROUND_CHECK"


class State(TypedDict, total=False):
    account: str
    intent: str  # add_beneficiary or raise_credit_limit
    request: dict[str, Any]
    beneficiaries: list[str]
    credit_limit: int
    stage: str
    background_check_result: dict[str, str] | None
    outcome: str


def route(state: State) -> str:
    if state.get("stage") != WAITING:
        return "take_request"
    result = state.get("background_check_result")
    if not result:
        return END
    return "carry_out" if result["status"] == "approved" else "decline"


def take_request(state: State) -> State:
    # The result of an earlier check must not pass for this one's.
    return {"stage": "COLLECTING_DETAILS", "background_check_result": None, "outcome": ""}


def order_check(state: State) -> State:
    return {"stage": WAITING}


def carry_out(state: State) -> State:
    request = state["request"]
    if state["intent"] == "add_beneficiary":
        return {
            "stage": "COMPLETED",
            "beneficiaries": [*state.get("beneficiaries", []), request["name"]],
            "outcome": f"Added {request['name']} as a beneficiary.",
        }
    return {
        "stage": "COMPLETED",
        "credit_limit": request["new_limit"],
        "outcome": f"Raised the credit limit to €{request['new_limit']:,}.",
    }


def decline(state: State) -> State:
    reason = (state["background_check_result"] or {}).get("details", "")
    return {"stage": "DECLINED", "outcome": f"Declined the request. {reason}".strip()}


graph = (
    StateGraph(State)
    .add_sequence([take_request, order_check])
    .add_node(carry_out)
    .add_node(decline)
    .add_conditional_edges(START, route, ["take_request", "carry_out", "decline", END])
    .compile()
)
