"""A writer that redrafts, using the feedback, until a person approves or edits the draft."""

from typing import Literal, NotRequired, TypedDict

from langgraph.graph import START, StateGraph
from langgraph.types import Command, interrupt


class State(TypedDict):
    task: str
    brief: str
    draft: str
    feedback: NotRequired[list[str]]
    outcome: str


def review(state: State) -> Command[Literal["redraft", "publish"]]:
    feedback = state.get("feedback", [])
    answer = interrupt(
        {
            "type": "approval",
            "task": state["task"],
            "message": state["brief"],
            "draft": state["draft"],
            "revision_count": len(feedback),
            "actions": ["approve", "edit", "reject"],
        }
    )
    match answer:
        case {"action": "approve"}:
            return Command(goto="publish")
        case {"action": "edit", "content": content}:
            return Command(goto="publish", update={"draft": content})
        case {"action": "reject"}:
            note = answer.get("feedback") or "No reason given"
            return Command(goto="redraft", update={"feedback": [*feedback, note]})
    raise ValueError(f"Expected approve, edit or reject, got {answer!r}")


def redraft(state: State) -> dict[str, str]:
    # A real writer would ask a model to work the feedback in.
    return {"draft": f"{state['draft']}\n\n(Revised for: {state['feedback'][-1]})"}


def publish(state: State) -> dict[str, str]:
    return {"outcome": f"Published: {state['draft']}"}


graph = (
    StateGraph(State)
    .add_node(review)
    .add_node(redraft)
    .add_node(publish)
    .add_edge(START, "review")
    .add_edge("redraft", "review")
    .compile()
)
