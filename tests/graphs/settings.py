"""A graph that records the caller's identity and tags, which `record` leaves out."""

from langgraph.config import get_config

from tests.graphs.chain import chain
from tests.graphs.record import record, take_answer
from tests.graphs.sequences import State


def ask(state):
    take_answer("Go on?")
    config = get_config()
    record(None, {"user_id": config["configurable"].get("user_id"), "tags": config.get("tags")})


who_asks = chain(State, ask_first=ask, ask_second=ask)
