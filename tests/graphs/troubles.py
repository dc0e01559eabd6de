"""Graphs that fail, are cancelled or ask too much while a question is live."""

import asyncio
import operator
from typing import Annotated, Any, TypedDict

from tests.graphs.chain import chain, side_by_side
from tests.graphs.record import ask_and_record


class State(TypedDict, total=False):
    levels: int
    length: int
    answers: Annotated[list[Any], operator.add]


def asks(payload):
    return lambda state: {"answers": [ask_and_record(payload)]}


def book(state):
    if state["answers"][-1] == "closed":
        raise RuntimeError("The ledger is closed")


async def hang(state):
    await asyncio.sleep(600)


async def ask_then_hang(state):
    ask_and_record("A?")
    await hang(state)


def ask_too_much(state):
    payload = "x" * state.get("length", 1)
    for _ in range(state.get("levels", 0)):
        payload = [payload]
    return {"answers": [ask_and_record(payload)]}


def acts_silently(payload):
    def node(state):
        ask_and_record(payload)

    return node


# The answer "closed" to A? is taken, and then fails a step that asks nothing.
fails_beside = side_by_side(State, left=chain(State, ask=asks("A?"), book=book), right=asks("B?"))
hangs_beside = side_by_side(State, ask=asks("A?"), hang=hang)
silent_siblings = side_by_side(State, left=acts_silently("A?"), right=acts_silently("B?"))
hangs_after = side_by_side(State, left=ask_then_hang, right=asks("B?"))
oversized = chain(State, ask=ask_too_much)
