"""Graphs whose question the server's state does not show, or stops showing."""

import os
import uuid
from pathlib import Path

from langgraph.graph import START, StateGraph
from langgraph.pregel.remote import RemoteGraph
from langgraph.types import Command
from langgraph_sdk import get_client

from tests.graphs.chain import chain
from tests.graphs.record import FOLDER_VARIABLE
from tests.graphs.sequences import State, asks


def factory(config):
    """It asks only in a run that has `needs_review` in its context."""
    reviewed = config.get("configurable", {}).get("needs_review")
    reviews = {"review": asks("first"), "review_again": asks("second")} if reviewed else {}
    return chain(State, draft=lambda state: None, **reviews)


def redeploy_file(folder, thread_id):
    """Once this file exists, that thread's graph has another name for its node."""
    return Path(folder, f"{thread_id}.redeployed")


def renamed(config):
    thread_id = config.get("configurable", {}).get("thread_id")
    redeployed = redeploy_file(os.environ[FOLDER_VARIABLE], thread_id).exists()
    return chain(State, **{"confirm" if redeployed else "review": asks("payload")})


def child_thread(thread_id):
    return str(uuid.uuid5(uuid.UUID(thread_id), "child"))


class SameServer(RemoteGraph):
    """The child gets a thread of its own, as it would on a second server."""

    def astream(self, input, config=None, **options):
        return super().astream(input, _on_child_thread(config), **options)

    async def aget_state(self, config, **options):
        return await super().aget_state(_on_child_thread(config), **options)


def _on_child_thread(config):
    own = {"thread_id": child_thread(config["configurable"]["thread_id"])}
    return config | {"configurable": config["configurable"] | own}


def remote_parent(config):
    return chain(State, depot=SameServer("ask", client=get_client(api_key=None)))


# No edge leads to `review`, so a write to the state forgets that it was due.
routed_by_command = (
    StateGraph(State)
    .add_node("route", lambda state: Command(goto="review"))
    .add_node("review", asks("payload"))
    .add_edge(START, "route")
    .compile()
)
