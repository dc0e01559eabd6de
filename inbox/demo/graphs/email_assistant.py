"""An email assistant that shows each action as a HumanInterrupt before it takes it."""

from typing import Any, TypedDict

from langgraph.graph import START, StateGraph
from langgraph.types import interrupt


class State(TypedDict):
    summary: str  # Markdown. In a real assistant, a model writes this and the action.
    action: str
    args: dict[str, Any]
    outcome: str


def review(state: State) -> dict[str, str]:
    action = state["action"]
    can_run = action != "ask_question"
    request = {
        "action_request": {"action": action, "args": state["args"]},
        "config": {
            "allow_accept": can_run,
            "allow_edit": can_run,
            "allow_respond": True,
            "allow_ignore": True,
        },
        "description": state["summary"],
    }
    [response] = interrupt([request])
    match response:
        case {"type": "accept" | "edit", "args": {"args": args}}:
            return {"outcome": f"Ran {action} with {args}"}
        case {"type": "response", "args": text}:
            return {"outcome": f"Did not run {action}. Noted: {text}"}
        case {"type": "ignore"}:
            return {"outcome": f"Did not run {action}."}
    raise ValueError(f"Expected a HumanResponse, got {response!r}")


graph = StateGraph(State).add_node(review).add_edge(START, "review").compile()
