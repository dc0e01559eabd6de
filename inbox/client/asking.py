"""Pushes questions and waits for their answers. Every request here is safe to repeat."""

import asyncio
import json
import logging
import math
import random
import re
import time
import uuid
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import httpx

from .errors import Closed, Refused, TimedOut
from .waiting import Waiting

logger = logging.getLogger(__package__)

POLL_SECONDS = 25  # Under the idle limit of most proxies.
REPLY_SECONDS = 15.0
FIRST_PAUSE_SECONDS = 0.25
LONGEST_PAUSE_SECONDS = 15.0
LONGEST_RETRY_AFTER = 60

_ENDED = ("superseded", "dismissed")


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


@dataclass(frozen=True)
class Address:
    api_url: str
    inbox: str
    token: str = field(repr=False)

    @classmethod
    def of(cls, url: str, inbox: str, token: str) -> "Address":
        if not re.match(r"https?://[^/\s]", url):
            raise ValueError("The inbox's URL must start with http:// or https://.")
        try:
            httpx.URL(url)
        except httpx.InvalidURL as error:
            raise ValueError(f"The inbox's URL cannot be used: {error}") from None
        if not re.fullmatch(r"[\w-]+", inbox, re.ASCII):
            raise ValueError(f"{inbox!r} is not an inbox's slug, such as 'rebookings'.")
        # httpx would quote a bad header, token and all, in its own error.
        if not re.fullmatch(r"[!-~]+", token := token.strip()):
            raise ValueError("The token is empty, or holds a character that cannot be sent.")
        return cls(f"{url.rstrip('/')}/api/v1", inbox, token)

    def link(self, item_id: int) -> str:
        """Without any password that the URL has for a proxy, since a model reads it."""
        site = httpx.URL(self.api_url.removesuffix("/api/v1")).copy_with(userinfo=b"")
        return f"{str(site).rstrip('/')}/items/{item_id}/"

    def request(self, method: str, path: str, body: bytes | None, seconds: float) -> httpx.Request:
        return httpx.Request(
            method,
            self.api_url + path,
            content=body,
            headers={"Authorization": f"Bearer {self.token}", "Content-Type": "application/json"},
            extensions={"timeout": httpx.Timeout(seconds).as_dict()},
        )


async def answers_to(
    questions: Sequence[Question],
    address: Address,
    waiting: Waiting,
    timeout: float | None,
    item_ids: dict[str | None, int] | None = None,
) -> list[Any]:
    """All are pushed first, so that reviewers see them together. `item_ids` is filled in by key."""
    wait = _Wait(address, waiting, time.monotonic() + (math.inf if timeout is None else timeout))
    ids = [await wait.push(question) for question in questions]
    if item_ids is not None:
        item_ids.update(zip((question.key for question in questions), ids, strict=True))
    try:
        return [await wait.answer(item_id) for item_id in ids]
    except (TimedOut, KeyboardInterrupt, asyncio.CancelledError):
        for question, item_id in zip(questions, ids, strict=True):
            if question.key is None:
                await wait.withdraw(item_id)  # Or someone would approve it for nobody.
        raise


@dataclass(frozen=True)
class _Wait:
    address: Address
    waiting: Waiting
    deadline: float

    async def push(self, question: Question) -> int:
        return int((await self._insist(self._request("POST", "", question.body())))["id"])

    async def answer(self, item_id: int) -> Any:
        while True:
            seconds = math.ceil(min(POLL_SECONDS, self._time_left()))
            poll = self._request("GET", f"/{item_id}/answer?wait={seconds}", held=seconds)
            item = await self._insist(poll)
            if item["status"] == "delivered" and "resume" in item:  # Which may be None or False.
                return item["resume"]
            if item["status"] in _ENDED:
                said = f"Item {item_id} is {item['status']}, and has no answer."
                raise Closed(f"{said} {item.get('note') or ''}".strip())
            await self._pause(FIRST_PAUSE_SECONDS, f"Item {item_id} is still {item['status']}.")

    async def withdraw(self, item_id: int) -> None:
        with suppress(httpx.RequestError):
            await self.waiting.send(self._request("DELETE", f"/{item_id}"))

    def _request(
        self, method: str, path: str, body: bytes | None = None, held: float = 0
    ) -> httpx.Request:
        path = f"/inboxes/{self.address.inbox}/items{path}"
        return self.address.request(method, path, body, REPLY_SECONDS + held)

    async def _insist(self, request: httpx.Request) -> dict[str, Any]:
        pause = FIRST_PAUSE_SECONDS
        while True:
            asked = 0.0
            try:
                response = await self.waiting.send(request)
            except httpx.RequestError as error:
                trouble = f"The inbox cannot be reached ({type(error).__name__}: {error})."
            else:
                if not is_busy(response):
                    return item_in(response)
                trouble, asked = why_busy(response), retry_after(response)
            logger.warning("%s Waiting for it.", trouble)
            await self._pause(max(pause, asked), trouble)
            pause = min(pause * 2, LONGEST_PAUSE_SECONDS)

    async def _pause(self, seconds: float, cause: str) -> None:
        if not (left := self._time_left()):
            raise TimedOut(f"No answer came in time. {cause}")
        await self.waiting.sleep(min(seconds, left))

    def _time_left(self) -> float:
        return max(0, self.deadline - time.monotonic())


def is_busy(response: httpx.Response) -> bool:
    return response.status_code >= 500 or response.status_code in (408, 429)


def why_busy(response: httpx.Response) -> str:
    """With the inbox's own words for a limit, since somebody may have to raise it."""
    said = f"The inbox answered HTTP {response.status_code}."
    with suppress(ValueError, LookupError, TypeError):
        return f"{said} {response.json()['detail']}" if response.status_code == 429 else said
    return said


def retry_after(response: httpx.Response) -> float:
    """A little more than was asked, so that those who were refused together do not return so."""
    seconds = response.headers.get("Retry-After", "")
    if not re.fullmatch("[0-9]{1,9}", seconds):
        return 0
    return min(int(seconds), LONGEST_RETRY_AFTER) * random.uniform(1, 1.25)


def item_in(response: httpx.Response) -> dict[str, Any]:
    status = response.status_code
    if 300 <= status < 400:
        raise Refused(
            f"The inbox answered with a redirect (HTTP {status}), which the token does not "
            "follow. Give the client the inbox's final URL."
        )
    try:
        body = response.json()
    except ValueError:
        body = None
    if isinstance(body, dict):
        if response.is_success and isinstance(body.get("id"), int) and "status" in body:
            return body
        if response.is_error and "detail" in body:
            if status == 410:
                raise Closed(body["detail"])
            raise Refused(f"The inbox refused the request (HTTP {status}). {body['detail']}")
    raise Refused(f"The reply (HTTP {status}) is not Review Inbox's. Check the client's URL.")
