"""A research workflow whose questions are text that names its own answers.

It asks for the plan and a direction, then about each paid source in parallel, then for a format.
"""

import operator
from typing import Annotated, Literal, TypedDict

from langgraph.graph import START, StateGraph
from langgraph.types import Command, Send, interrupt

DIRECTIONS = {
    "cost": "what it costs to start and to run",
    "risk": "what can go wrong, and how often it has",
    "suppliers": "who offers it, and on what terms",
}
FORMATS = {
    "brief": "one page with a recommendation",
    "report": "headed sections with sources",
    "slides": "six slides for the next planning meeting",
}


class Section(TypedDict):
    heading: str
    source: str
    price: str


class State(TypedDict):
    topic: str
    sections: list[Section]
    direction: str
    bought: Annotated[list[str], operator.add]
    outcome: str


def confirm(question: str) -> bool:
    return bool(interrupt(f"{question} [y/n]") == "y")


def choose(question: str, options: dict[str, str]) -> str:
    lines = "\n".join(f"- **{key}**: {meaning}" for key, meaning in options.items())
    answer = interrupt(f"{question}\n\n{lines}")
    if not isinstance(answer, str) or answer not in options:
        raise ValueError(f"Expected one of {', '.join(options)}, got {answer!r}")
    return answer


def plan(state: State) -> Command[Literal["direct", "__end__"]]:
    outline = "\n".join(f"1. {section['heading']}" for section in state["sections"])
    if confirm(f"## Research plan: {state['topic']}\n\n{outline}\n\nStart on this plan?"):
        return Command(goto="direct")
    return Command(update={"outcome": "Dropped the plan."})


def direct(state: State) -> Command[Literal["investigate"]]:
    direction = choose(f"## Direction: {state['topic']}\n\nWhich matters most?", DIRECTIONS)
    sends = [Send("investigate", section) for section in state["sections"]]
    return Command(goto=sends, update={"direction": direction})


def investigate(state: Section) -> dict[str, list[str]]:
    buy = confirm(
        f"## Paid source: {state['source']}\n\n"
        f"The free sources for *{state['heading']}* are over three years old. "
        f"This one is current and costs **{state['price']}**.\n\nBuy it?"
    )
    return {"bought": [state["source"]] if buy else []}


def write(state: State) -> dict[str, str]:
    form = choose(f"## Format: {state['topic']}\n\nThe findings are in. Pick a format:", FORMATS)
    bought = ", ".join(state["bought"]) or "nothing"
    return {"outcome": f"Wrote the {form} on {state['direction']}. Bought {bought}."}


graph = (
    StateGraph(State)
    .add_node(plan)
    .add_node(direct)
    .add_node(investigate, input_schema=Section)
    .add_node(write)
    .add_edge(START, "plan")
    .add_edge("investigate", "write")
    .compile()
)
