"""A cargo agent with LangChain's middleware. As a program, it runs on a SQLite checkpointer."""

import sys
from pathlib import Path

from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain_core.tools import tool

from inbox.client import Client
from inbox.demo.scripted import ScriptedModel

WAYBILL = "176-12345675"
REQUEST = {"messages": [("user", f"Rebook {WAYBILL}")]}
CONFIG = {"configurable": {"thread_id": WAYBILL}}


def build(ledger, checkpointer):
    @tool
    def rebook(flight: str) -> str:
        """Moves the shipment to another flight."""
        with ledger.open("a") as file:
            file.write(f"{flight}\n")
        return f"Rebooked on {flight}."

    return create_agent(
        ScriptedModel(plan=lambda request: [{"name": "rebook", "args": {"flight": "XY12"}}]),
        tools=[rebook],
        middleware=[HumanInTheLoopMiddleware({"rebook": True})],
        checkpointer=checkpointer,
    )


if __name__ == "__main__":
    from langgraph.checkpoint.sqlite import SqliteSaver

    assert not {"django", "reviewqueue"} & sys.modules.keys()
    url, token, folder = sys.argv[1:]
    with SqliteSaver.from_conn_string(f"{folder}/checkpoints.db") as saver:
        agent = build(Path(folder, "ledger"), saver)
        Client(url, "rebookings", token=token).run(agent, REQUEST, CONFIG, durability="sync")
