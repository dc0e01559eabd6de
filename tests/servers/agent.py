"""LangChain's agent and middleware, with only the options that every 1.x release has."""

from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain_core.tools import tool

from inbox.demo.scripted import ScriptedModel
from tests.graphs.record import record


@tool
def pay(amount: int) -> str:
    """Pays an amount."""
    record(None, {"amount": amount}, node="pay")
    return "Paid."


def plan(request):
    return [{"name": "pay", "args": {"amount": int(amount)}} for amount in request.text.split()]


graph = create_agent(
    ScriptedModel(plan=plan), tools=[pay], middleware=[HumanInTheLoopMiddleware({"pay": True})]
)
