"""Graphs in which an answer misses its question, is refused, or leads nowhere."""

import asyncio
from datetime import UTC, datetime

from langchain_core.messages import AIMessage
from langchain_core.tools import tool
from langgraph.config import get_config
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode
from langgraph.types import Send
from pydantic import AwareDatetime, BaseModel

from tests.graphs import fan_out
from tests.graphs.chain import chain, side_by_side
from tests.graphs.record import ask_and_record, record, take_answer
from tests.graphs.sequences import State, asks, asks_both, loop

_done_once = set()


def first_time():
    """Whether this thread has not been here before."""
    thread_id = get_config()["configurable"]["thread_id"]
    is_first = thread_id not in _done_once
    _done_once.add(thread_id)
    return is_first


@tool
async def refund() -> str:
    """Slow the first time, so it reaches its question last, and then first."""
    if first_time():
        await asyncio.sleep(0.3)
    ask_and_record("Refund 900?")
    return "Refunded."


@tool
async def send_receipt() -> str:
    """Always takes the same time."""
    await asyncio.sleep(0.1)
    ask_and_record("Send the receipt?")
    return "Sent."


class Calls(MessagesState):
    tools: list[str]


def plan(state):
    names = state.get("tools", ["refund", "send_receipt"])
    return {
        "messages": [AIMessage("", tool_calls=[{"name": n, "args": {}, "id": n} for n in names])]
    }


class Slot(BaseModel):
    at: AwareDatetime


def ask_for_slot(state):
    record("When?", take_answer("When?", Slot).at.isoformat())


def validate_by_hand(state):
    answer = take_answer("When?", Slot.model_json_schema())
    record("When?", answer)
    Slot.model_validate(answer)


def validate_after_schema(state):
    Slot.model_validate({"at": take_answer("When?", Slot).at.replace(tzinfo=None)})


def ask_once(state):
    """Run again, it finds that the hold has been lifted."""
    if first_time():
        ask_and_record("Release the hold?")


def route(state):
    if first_time():
        raise ConnectionError("The look-up is down")
    return "pay" if state["answer"] == "yes" else END


def ask_with_the_time(task):
    payload = {"question": task["payload"], "asked_at": datetime.now(UTC).isoformat()}
    return {"answers": [ask_and_record(payload)]}


shared_tool_node = chain(Calls, plan=plan, tools=ToolNode([refund, send_receipt]))
named_tool_node = chain(Calls, plan=plan, act=ToolNode([refund, send_receipt]))
reviews_calls = chain(Calls, plan=plan, review_tools=lambda state: ask_and_record("Run both?"))
three_in_one = chain(State, ask=asks_both("first", "second", "third"))
no_checkpointer = chain(
    State,
    child=StateGraph(State)
    .add_node("ask", asks("payload"))
    .add_edge(START, "ask")
    .compile(checkpointer=False),
)
typed_answer = chain(State, ask=ask_for_slot)
typed_by_hand = chain(State, ask=validate_by_hand)
typed_then_fails = chain(State, ask=validate_after_schema)
router_fails = (
    StateGraph(State)
    .add_node("ask", asks("payload"))
    .add_node("pay", lambda state: record(None, "paid"))
    .add_edge(START, "ask")
    .add_conditional_edges("ask", route, ["pay", END])
    .compile()
)
timed_siblings = (
    StateGraph(fan_out.State)
    .add_node("ask", ask_with_the_time)
    .add_conditional_edges(
        START, lambda state: [Send("ask", {"payload": each}) for each in state["payloads"]], ["ask"]
    )
    .compile()
)
nested_router_fails = chain(State, child=router_fails)
typed_siblings = side_by_side(State, slot=ask_for_slot, note=asks("payload"))
_unlisted = {"loop": loop}
# The server finds a node's subgraph by reading its code, and cannot follow this look-up.
hidden_loop = chain(State, child=lambda state: _unlisted.get("loop").invoke(state))
stops_asking = chain(State, hold=ask_once, ask=asks("payload"))
