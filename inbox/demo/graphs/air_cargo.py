"""An air-cargo agent whose tool calls pass through LangChain's HumanInTheLoopMiddleware."""

from typing import Any

from langchain.agents import AgentState, create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain_core.messages import ToolCall
from langchain_core.tools import tool
from langgraph.runtime import Runtime

from inbox.demo.scripted import ScriptedModel


@tool
def rebook_shipment(awb: str, flight: str, departs: str, pieces: int, keep_cool: bool) -> str:
    """Move a shipment, known by its air waybill number, to another flight."""
    return f"Rebooked {pieces} pieces of {awb} on {flight}, departing {departs}."


@tool
def notify_customer(to: str, message: str) -> str:
    """Tell the customer what has changed."""
    return f"Told {to}: {message}"


def disruption(tool_call: ToolCall, state: AgentState[Any], runtime: Runtime[Any]) -> str:
    return state["messages"][0].text


review: HumanInTheLoopMiddleware[Any, Any, Any] = HumanInTheLoopMiddleware(
    interrupt_on={
        "rebook_shipment": {
            "allowed_decisions": ["approve", "edit", "reject"],
            "description": disruption,
        },
        "notify_customer": {
            "allowed_decisions": ["approve", "edit", "reject", "respond"],
            "description": "Goes to the customer's shipping desk as written.",
        },
    }
)
graph = create_agent(ScriptedModel(), [rebook_shipment, notify_customer], middleware=[review])
