"""Pushes questions and waits for their answers."""

import asyncio
import json
import math
import time
import uuid
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import httpx

from .errors import Closed, TimedOut
from .exchange import ENDED, REPLY_SECONDS, Address, Exchange
from .waiting import Waiting

LONGEST_PAUSE_SECONDS = 15.0


@dataclass(frozen=True)
class Question:
    """Its values are plain JSON already."""

    key: str | None  # None makes it a new question, which no later call can find.
    payload: Any
    thread_id: str | None = None
    response_schema: Any = None
    metadata: Mapping[str, Any] | None = None

    def body(self) -> bytes:
        given = {name: value for name, value in vars(self).items() if value is not None}
        return json.dumps({"key": str(uuid.uuid4()), **given, "payload": self.payload}).encode()


async def answers_to(
    questions: Sequence[Question],
    address: Address,
    waiting: Waiting,
    timeout: float | None,
    item_ids: dict[str | None, int] | None = None,
) -> list[Any]:
    """All are pushed first, so that reviewers see them together. `item_ids` is filled in by key."""
    deadline = time.monotonic() + (math.inf if timeout is None else timeout)
    exchange = Exchange(address, waiting, deadline, REPLY_SECONDS, LONGEST_PAUSE_SECONDS)
    ids = [(await exchange.post(address.items, each.body()))["id"] for each in questions]
    if item_ids is not None:
        item_ids.update(zip((question.key for question in questions), ids, strict=True))
    try:
        return [await _answer(exchange, item_id) for item_id in ids]
    except (TimedOut, KeyboardInterrupt, asyncio.CancelledError):
        for question, item_id in zip(questions, ids, strict=True):
            if question.key is None:  # No later call could find it and use its answer.
                path = f"{address.items}/{item_id}"
                with suppress(httpx.RequestError):
                    await waiting.send(address.request("DELETE", path, None, REPLY_SECONDS))
        raise


async def _answer(exchange: Exchange, item_id: int) -> Any:
    while True:
        item = await exchange.poll(item_id)
        if item["status"] == "delivered" and "resume" in item:  # Which may be None or False.
            return item["resume"]
        if item["status"] in ENDED:
            said = f"Item {item_id} is {item['status']}, and has no answer."
            raise Closed(f"{said} {item.get('note') or ''}".strip())
        if not await exchange.pause():
            raise TimedOut(f"No answer came in time. Item {item_id} is still {item['status']}.")
