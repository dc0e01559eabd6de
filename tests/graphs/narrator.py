"""A graph that reports its progress and streams text, and waits where a test wants to look."""

import asyncio
import os
from pathlib import Path
from typing import Annotated, Any, TypedDict

from langchain_core.language_models import GenericFakeChatModel
from langgraph.config import get_config, get_stream_writer
from langgraph.graph.message import add_messages

from tests.graphs.chain import chain
from tests.graphs.record import FOLDER_VARIABLE, ask_and_record, record


class State(TypedDict, total=False):
    messages: Annotated[list[Any], add_messages]
    payload: Any
    then: Any
    answer: Any


def gate(folder, thread_id):
    """The node `work` goes on once this file exists."""
    return Path(folder, f"{thread_id}.go")


def ask(state):
    return {"answer": ask_and_record(state["payload"])}


async def work(state):
    get_stream_writer()({"message": "Checking the ledger", "done": 1})
    model = GenericFakeChatModel(messages=iter(["The invoice is in order."]))
    reply = await model.ainvoke("Report.")
    opened = gate(os.environ[FOLDER_VARIABLE], get_config()["configurable"]["thread_id"])
    while not await asyncio.to_thread(opened.exists):
        await asyncio.sleep(0.05)
    await asyncio.to_thread(record, None, "worked")
    return {"messages": [reply]}


def finish(state):
    return {"answer": ask_and_record(state["then"])} if "then" in state else {}


plain = chain(State, ask=ask, work=work, finish=finish)
nested = chain(State, child=plain)
