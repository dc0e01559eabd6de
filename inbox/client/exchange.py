"""Requests to the inbox. Each is safe to repeat, and is retried until a deadline."""

import logging
import random
import re
import time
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
LONGEST_RETRY_AFTER = 60

ENDED = ("superseded", "dismissed")  # An item with one of these statuses gets no answer.

_NO_REPLY = "The inbox did not reply in time."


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

    @property
    def items(self) -> str:
        return f"/inboxes/{self.inbox}/items"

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


@dataclass(frozen=True)
class Exchange:
    """The requests of one call, which share a deadline."""

    address: Address
    waiting: Waiting
    deadline: float
    grace: float  # How long the last attempt may run past the deadline.
    longest_pause: float

    async def post(self, path: str, body: bytes) -> dict[str, Any]:
        """Gives the item in the reply, or raises an InboxError."""
        return await self._retry(path, body)

    async def poll(self, item_id: int) -> dict[str, Any]:
        """Gives the item as soon as it has an answer, or without one after a while."""
        return await self._retry(f"{self.address.items}/{item_id}/answer", None)

    async def pause(self, seconds: float = FIRST_PAUSE_SECONDS) -> bool:
        """False if the deadline has already passed."""
        if left := self._time_left():
            await self.waiting.sleep(min(seconds, left))
        return bool(left)

    async def _retry(self, path: str, body: bytes | None) -> dict[str, Any]:
        pause, trouble = FIRST_PAUSE_SECONDS, _NO_REPLY
        while (most := self.deadline + self.grace - time.monotonic()) > 0:
            # Worked out for each attempt, or a retried poll would be held past the deadline.
            held = min(POLL_SECONDS, self._time_left()) if body is None else 0
            seconds, asked = min(held + REPLY_SECONDS, most), 0.0
            method, query = ("GET", f"?wait={held:.2f}") if body is None else ("POST", "")
            request = self.address.request(method, path + query, body, seconds)
            try:
                response = await self.waiting.send_within(request, seconds)
            except (TimeoutError, httpx.TimeoutException):
                trouble = _NO_REPLY
            except httpx.RequestError as error:
                trouble = f"The inbox cannot be reached ({type(error).__name__}: {error})."
            else:
                if not is_busy(response):
                    return _item_in(response)
                trouble, asked = _why_busy(response), retry_after(response)
            if self._time_left():
                logger.warning("%s Waiting for it.", trouble)
            if not await self.pause(max(pause, asked)):
                break
            pause = min(pause * 2, self.longest_pause)
        raise TimedOut(trouble)

    def _time_left(self) -> float:
        return max(0, self.deadline - time.monotonic())


def is_busy(response: httpx.Response) -> bool:
    return response.status_code >= 500 or response.status_code in (408, 429)


def _why_busy(response: httpx.Response) -> str:
    """Includes the inbox's own explanation, since somebody may have to raise a limit."""
    said = f"The inbox answered HTTP {response.status_code}."
    with suppress(ValueError, LookupError, TypeError):
        return f"{said} {response.json()['detail']}"
    return said


def retry_after(response: httpx.Response) -> float:
    """Up to a quarter more than was asked, so that refused agents do not all retry at once."""
    seconds = response.headers.get("Retry-After", "")
    if not re.fullmatch("[0-9]{1,9}", seconds):
        return 0
    return min(int(seconds), LONGEST_RETRY_AFTER) * random.uniform(1, 1.25)


def _item_in(response: httpx.Response) -> dict[str, Any]:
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
