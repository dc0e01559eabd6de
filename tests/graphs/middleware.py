"""LangChain's own agent and middleware. The input is {"tool_calls": [{"name", "args"}]}."""

from typing import Any, NotRequired

from langchain.agents import AgentState, create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware, before_agent
from langchain_core.messages import HumanMessage
from langchain_core.tools import StructuredTool

from inbox.demo.scripted import ScriptedModel
from tests.graphs.record import record

# Any arguments are taken. `look_up` runs without asking.
REVIEWED = {
    "send_email": True,
    "pay": True,
    "delete_file": {"allowed_decisions": ["approve", "reject"]},
    "look_up": False,
}


class State(AgentState):
    tool_calls: NotRequired[list[dict[str, Any]]]


@before_agent(state_schema=State)
def write_script(state, runtime):
    return {
        "messages": [HumanMessage("Go ahead.", additional_kwargs={"script": state["tool_calls"]})]
    }


def recording_tool(name):
    def run(**args):
        record(None, args, node=name)
        return f"{name} ran."

    schema = {"type": "object", "properties": {}, "additionalProperties": True}
    return StructuredTool(name=name, description=name, args_schema=schema, func=run)


def agent(mode):
    return create_agent(
        ScriptedModel(),
        tools=[recording_tool(name) for name in REVIEWED],
        middleware=[write_script, HumanInTheLoopMiddleware(REVIEWED, interrupt_mode=mode)],
    )


batched = agent("batched")
per_call = agent("per_call")
