"""A purchase order that needs two yeses: one from the budget's owner, then one from finance."""

from typing import Literal, TypedDict

from langgraph.graph import START, StateGraph
from langgraph.types import Command, interrupt


class State(TypedDict):
    title: str
    details: str  # Markdown.
    total: str
    outcome: str


def approved(state: State, stage: str, question: str) -> bool:
    text = f"## {stage}: {state['title']}\n\n{state['details']}\n\n{question} (yes/no)"
    return bool(interrupt(text) == "yes")


def budget(state: State) -> Command[Literal["finance", "__end__"]]:
    if approved(state, "Budget check", f"Spend **{state['total']}** from your budget?"):
        return Command(goto="finance")
    return Command(update={"outcome": "Declined by the budget's owner."})


def finance(state: State) -> dict[str, str]:
    if approved(state, "Finance sign-off", f"Place the order for **{state['total']}**?"):
        return {"outcome": f"Ordered for {state['total']}."}
    return {"outcome": "Declined by finance."}


graph = StateGraph(State).add_node(budget).add_node(finance).add_edge(START, "budget").compile()
