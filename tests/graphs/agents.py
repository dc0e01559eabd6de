"""Agents whose model makes one fixed tool call at each turn. The input is a user's message."""

from deepagents import create_deep_agent
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import interrupt

from inbox.demo.scripted import ScriptedModel
from tests.graphs.middleware import recording_tool
from tests.graphs.record import ask_and_record


class TurnByTurn(ScriptedModel):
    """Like a provider's model, it refuses a conversation in which a tool call has no result."""

    calls: list

    def _generate(self, messages, *args, **kwargs):
        made = {call["id"] for each in messages if each.type == "ai" for call in each.tool_calls}
        if made - {each.tool_call_id for each in messages if each.type == "tool"}:
            raise ValueError("A tool call has no result.")
        turn = len(made)
        calls = [{"name": n, "args": a, "id": f"c{turn}"} for n, a in self.calls[turn : turn + 1]]
        return ChatResult(generations=[ChatGeneration(message=AIMessage("", tool_calls=calls))])


def one_call(name, args, gate=True):
    middleware = [HumanInTheLoopMiddleware({name: gate})]
    return create_agent(
        TurnByTurn(calls=[(name, args)]), [recording_tool(name)], middleware=middleware
    )


def is_risky(call):
    return call.runtime.config["metadata"].get("risk") == "high"


def print_label() -> str:
    """It is always down."""
    raise ConnectionError("The printer is offline")


def plan_refund(state):
    call = {"name": "refund", "args": {"amount": 80}, "id": "c0"}
    return {"messages": [AIMessage("", tool_calls=[call])]}


def review_refund(state):
    review = {"action_name": "refund", "allowed_decisions": ["approve", "reject"]}
    request = {"name": "refund", "args": {"amount": 80}}
    interrupt({"action_requests": [request], "review_configs": [review]})


def notice(state):
    ask_and_record("Send the notice? (yes/no)")


chat_beside_question = (
    StateGraph(MessagesState)
    .add_sequence([plan_refund, review_refund])
    .add_node(notice)
    .add_edge(START, "plan_refund")
    .add_edge("plan_refund", "notice")
    .compile()
)
strict_chat = one_call("refund", {"amount": 80})
altered_argument = one_call("write_file", {"path": "a.js", "text": r'rows.split("\u0000")'})
gated_by_metadata = one_call(
    "wire", {"amount": 5000}, {"allowed_decisions": ["approve", "reject"], "when": is_risky}
)
_clerk = {
    "name": "clerk",
    "description": "Ships an order.",
    "system_prompt": "Ship it.",
    "tools": [recording_tool("book_truck"), recording_tool("pay"), print_label],
    "model": TurnByTurn(calls=[("book_truck", {}), ("pay", {"amount": 80}), ("print_label", {})]),
}
subagent_fails = create_deep_agent(
    model=TurnByTurn(calls=[("task", {"subagent_type": "clerk", "description": "Ship it"})]),
    subagents=[_clerk],
    interrupt_on={"pay": True},
)
