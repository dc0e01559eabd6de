"""The test graphs behind real ag-ui-langgraph, at /MODE/GRAPH."""

import typing
from importlib import import_module

import typing_extensions
from ag_ui_langgraph import LangGraphAgent, add_langgraph_fastapi_endpoint
from fastapi import FastAPI
from langgraph.checkpoint.memory import InMemorySaver

from tests.graphs import GRAPHS

MODES = {
    "default": {},
    "outcome": {"emit_interrupt_outcome": True},
    "outcome-only": {"enable_legacy_on_interrupt_event": False},
    "no-ids": {"emit_raw_events": False},
}
PLACES = {name: GRAPHS[name] for name in ("ask", "ask_twice", "subgraph", "parallel")}
PLACES["middleware"] = "tests.servers.agent:graph"

# It asks Pydantic for each graph's schema, which on Python 3.11 needs this TypedDict.
typing.TypedDict = typing_extensions.TypedDict

app, saver = FastAPI(), InMemorySaver()

for name, place in PLACES.items():
    module, attribute = place.split(":")
    graph = getattr(import_module(module), attribute).copy({"checkpointer": saver})
    for mode, options in MODES.items():
        agent = LangGraphAgent(name=name, graph=graph, **options)
        add_langgraph_fastapi_endpoint(app, agent, f"/{mode}/{name}")


@app.get("/info")
def info():
    return {}


@app.delete("/threads/{thread_id}")
def forget(thread_id: str):
    """As a restart of this server would."""
    saver.delete_thread(thread_id)
