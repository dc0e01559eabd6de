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


def ask_and_note_settings(state):
    take_answer("Go on?")
    config = get_config()
    notes = {key: config["metadata"].get(key) for key in ("tenant", "ticket")}
    record(None, notes | {"max_concurrency": config.get("max_concurrency")})


run_settings = chain(State, ask_first=ask_and_note_settings, ask_second=ask_and_note_settings)
