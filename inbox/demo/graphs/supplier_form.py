"""A typed form: the `response_schema` says what to ask for, and the node gets a checked object."""

from datetime import date
from typing import Literal, TypedDict

from langgraph.graph import START, StateGraph
from langgraph.types import interrupt
from pydantic import BaseModel, Field


class Terms(BaseModel):
    risk: Literal["low", "medium", "high"] = Field(title="Risk rating")
    credit_limit: int = Field(title="Credit limit", description="In euros.", ge=0, le=250_000)
    starts: date = Field(title="First order date")
    pay_early: bool = Field(False, title="Pay early for a discount")
    notes: str | None = Field(None, title="Notes for purchasing")


class State(TypedDict):
    supplier: str
    findings: str  # Markdown.
    outcome: str


def set_terms(state: State) -> dict[str, str]:
    question = f"## Set terms for {state['supplier']}\n\n{state['findings']}"
    terms = interrupt(question, response_schema=Terms)
    return {
        "outcome": f"Added {state['supplier']} from {terms.starts}: {terms.risk} risk, "
        f"credit limit €{terms.credit_limit:,}."
    }


graph = StateGraph(State).add_node(set_terms).add_edge(START, "set_terms").compile()
