"""Agents that do not always do what was decided. The input is {"tool_calls": [{"name", "args"}]}.

`pay`, `fail` and `crash` ask first, `look_up` does not, and `ask_inside` asks from within the tool.
`fail` reports an error and `crash` raises one. A call with the argument `"gate": "once"` is asked
about only the first time that the gate looks at it, so its answer is skipped on resume.
"""

from typing import Any, TypedDict

from deepagents import create_deep_agent
from langchain.agents import create_agent
from langchain.agents.middleware import (
    HumanInTheLoopMiddleware,
    after_agent,
    after_model,
    before_model,
    wrap_tool_call,
)
from langchain_core.messages import RemoveMessage
from langchain_core.tools import StructuredTool, ToolException
from langgraph.config import get_config
from langgraph.graph import START, StateGraph
from langgraph.types import interrupt

from inbox.demo.scripted import ScriptedModel
from tests.graphs.middleware import recording_tool, write_script
from tests.graphs.record import record

GRAPHS = {
    "effects": "tests.graphs.effects:batched",
    "effects_per_call": "tests.graphs.effects:per_call",
    "effects_forgetful": "tests.graphs.effects:forgetful",
    "effects_subgraph": "tests.graphs.effects:subgraph",
    "effects_subagent": "tests.graphs.effects:subagent",
    "effects_failing_subagent": "tests.graphs.effects:failing_subagent",
    "effects_factory": "tests.graphs.effects:built_for_the_run",
    "effects_fails_on_the_way": "tests.graphs.effects:fails_on_the_way",
    "effects_two_gates": "tests.graphs.effects:two_gates",
}
ANY_ARGUMENTS = {"type": "object", "properties": {}, "additionalProperties": True}
_seen_by_the_gate, _failed = set(), set()


def needs_review(request):
    call = request.tool_call
    if call["args"].get("gate") == "once" and call["id"] in _seen_by_the_gate:
        return False
    _seen_by_the_gate.add(call["id"])
    return call["args"].get("gate") != "never"


def fail(**args):
    record(None, args, node="fail")
    raise ToolException("The bank is closed.")


def crash(**args):
    record(None, args, node="crash")
    raise ConnectionError("The line went dead.")


def ask_inside(**args):
    allowed = {"allow_accept": True, "allow_ignore": True}
    [answer] = interrupt(
        [{"action_request": {"action": "ask_inside", "args": args}, "config": allowed}]
    )
    if answer["type"] != "accept":
        return "Nothing was done."
    record(None, args, node="ask_inside")
    if args.get("then") == "crash":
        raise ConnectionError("The line went dead.")
    return "ask_inside ran."


TOOLS = [
    recording_tool("pay"),
    recording_tool("look_up"),
    *(
        StructuredTool(
            name=each.__name__,
            description=each.__name__,
            args_schema=ANY_ARGUMENTS,
            func=each,
            handle_tool_error=True,
        )
        for each in (fail, crash, ask_inside)
    ),
]
GATE = {"allowed_decisions": ["approve", "edit", "reject", "respond"], "when": needs_review}
REVIEWED = dict.fromkeys(("pay", "fail", "crash"), GATE)


def agent(*more_middleware, **options):
    review = HumanInTheLoopMiddleware(REVIEWED, **options)
    return create_agent(ScriptedModel(), TOOLS, middleware=[write_script, review, *more_middleware])


@after_agent
def forget(state, runtime):
    """As a summary does."""
    return {"messages": [RemoveMessage(message.id) for message in state["messages"]]}


@before_model
def break_down(state, runtime):
    if state["messages"][-1].type == "tool":
        raise ConnectionError("The printer is offline.")


@wrap_tool_call
async def ask_and_pay_less(request, handler):
    """A second gate, whose answer is the amount. Only for a server, which runs graphs async."""
    amount = interrupt("How much should really be paid?")
    return await handler(
        request.override(tool_call=request.tool_call | {"args": {"amount": amount}})
    )


@after_model
def fail_once(state, runtime):
    thread = get_config()["configurable"]["thread_id"]
    if thread not in _failed:
        _failed.add(thread)
        raise ConnectionError("The audit service is down.")


def built_for_the_run(config):
    """Reading its state builds it without the gate, so the server shows no task."""
    if config.get("configurable", {}).get("needs_review"):
        return batched
    return create_agent(ScriptedModel(), TOOLS, middleware=[write_script])


class WithoutMessages(TypedDict):
    tool_calls: list[dict[str, Any]]


batched = agent()
per_call = agent(interrupt_mode="per_call")
# The last one listed runs first, so the gate asks before the other fails.
fails_on_the_way = create_agent(
    ScriptedModel(), TOOLS, middleware=[write_script, fail_once, HumanInTheLoopMiddleware(REVIEWED)]
)
forgetful = agent(forget)
two_gates = agent(ask_and_pay_less)
# The parent keeps none of its child's messages.
subgraph = StateGraph(WithoutMessages).add_node("clerk", agent()).add_edge(START, "clerk").compile()


def with_a_clerk(*middleware):
    """It takes a user's message, and has a subagent pay 80."""
    task = {"name": "task", "args": {"subagent_type": "clerk", "description": "Pay"}}
    clerk = {
        "name": "clerk",
        "description": "Pays.",
        "system_prompt": "Pay.",
        "tools": TOOLS,
        "middleware": list(middleware),
        "model": ScriptedModel(plan=lambda _: [{"name": "pay", "args": {"amount": 80}}]),
    }
    model = ScriptedModel(plan=lambda _: [task])
    return create_deep_agent(model=model, subagents=[clerk], interrupt_on=REVIEWED)


subagent = with_a_clerk()
failing_subagent = with_a_clerk(break_down)  # After it has paid.
