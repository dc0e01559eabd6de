"""Puts a tool call behind the inbox: asking, waiting, spending and reporting, in one place.

The MCP gate and every adapter use this, and add only what is particular to their framework.

    approvals = Approvals(url, "tools", token=token, wait=300)  # Or AsyncApprovals, awaited.
    verdict = approvals.request(ToolCall("pay", {"amount": 80}, schema=schema))
    if not verdict:
        return verdict.message  # For the model: why the tool did not run.
    result = pay(**verdict.args)  # Never the call's own arguments: they may have been edited.
    approvals.report(verdict.item_id, "ran", result, args=verdict.args)

- A verdict is true only once its approval has been spent, and only one call can spend it. So
  run the tool at once, and once. After an edit, `message` tells the model what was changed.
- It fails closed. Whatever is wrong with the inbox, the token or the arguments, `request` gives a
  false verdict that says why, within `wait` + GRACE_SECONDS. Only a bad set-up raises, and that
  is when the object is made.
- An item that is still unanswered stays open. The same call joins it and takes a late answer.
  Once an answer is used, the same call asks again, unless it has a `key`.
- A refusal is reported as `not_run` here. Report an approved call yourself, from any process. If
  you cannot tell whether the tool ran, report nothing: the item then says that it may have run.
- `request_all` shows several calls to reviewers together, and spends their approvals last.
- Cancelling the async form before it spends leaves the approval for a retry.

It is written once, as coroutines, and waiting.py makes the sync form of them.
"""

import json
import logging
import math
import os
import secrets
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal

import httpx

from .encoding import plain
from .errors import InboxError, NotJson
from .exchange import Address, Exchange
from .reporting import REPORT_SECONDS, TEXT_LENGTH
from .tool_calls import Outcome, ToolCall, Verdict
from .waiting import Awaiting, Blocking, Waiting, finish

logger = logging.getLogger(__package__)

TOKEN_VARIABLE = "INBOX_TOKEN"
WAIT_SECONDS = 300.0
# After the wait, for the request that is under way and for spending a last-moment approval.
GRACE_SECONDS = 3.0
LONGEST_PAUSE_SECONDS = 2.0

Effect = Literal["ran", "errored", "not_run"]
OnAsked = Callable[[str], object]


class _Approvals:
    def __init__(
        self, url: str, inbox: str, *, token: str | None = None, wait: float = WAIT_SECONDS
    ) -> None:
        """`token` is by default that in INBOX_TOKEN. `wait` is how long a request is held."""
        token = os.environ.get(TOKEN_VARIABLE) if token is None else token
        if token is None:
            raise ValueError(f"Set {TOKEN_VARIABLE} to the token of the inbox's agent.")
        if not 0 <= wait < math.inf:
            raise ValueError("wait must be a number of seconds, 0 or more.")
        self._address, self.wait = Address.of(url, inbox, token), wait
        self._tls = httpx.create_ssl_context()  # Slow to make, so not once for each call.

    def _exchange(self, waiting: Waiting, seconds: float | None) -> "_Exchange":
        seconds = self.wait if seconds is None else seconds
        deadline = time.monotonic() + seconds
        return _Exchange(self._address, waiting, deadline, GRACE_SECONDS, LONGEST_PAUSE_SECONDS)


class Approvals(_Approvals):
    def request(
        self, call: ToolCall, *, on_asked: OnAsked | None = None, wait: float | None = None
    ) -> Verdict:
        """`on_asked` is given the item's link, once there is one. `wait` is for this call alone."""
        return self.request_all([call], on_asked=on_asked, wait=wait)[0]

    def request_all(
        self,
        calls: Sequence[ToolCall],
        *,
        on_asked: OnAsked | None = None,
        wait: float | None = None,
    ) -> list[Verdict]:
        with httpx.Client(verify=self._tls) as http:
            return finish(self._exchange(Blocking(http), wait).verdicts(calls, on_asked))

    def report(
        self,
        item_id: int | None,
        effect: Effect,
        result: object = "",
        *,
        args: Mapping[str, Any] | None = None,
    ) -> bool:
        """Whether the inbox took it. A failure is logged, within REPORT_SECONDS + GRACE_SECONDS."""
        with httpx.Client(verify=self._tls) as http:
            exchange = self._exchange(Blocking(http), REPORT_SECONDS)
            return finish(exchange.report(item_id, effect, result, args))


class AsyncApprovals(_Approvals):
    """As Approvals, to be awaited. It keeps no connection, so any event loop may use it."""

    async def request(
        self, call: ToolCall, *, on_asked: OnAsked | None = None, wait: float | None = None
    ) -> Verdict:
        return (await self.request_all([call], on_asked=on_asked, wait=wait))[0]

    async def request_all(
        self,
        calls: Sequence[ToolCall],
        *,
        on_asked: OnAsked | None = None,
        wait: float | None = None,
    ) -> list[Verdict]:
        async with httpx.AsyncClient(verify=self._tls) as http:
            return await self._exchange(Awaiting(http), wait).verdicts(calls, on_asked)

    async def report(
        self,
        item_id: int | None,
        effect: Effect,
        result: object = "",
        *,
        args: Mapping[str, Any] | None = None,
    ) -> bool:
        async with httpx.AsyncClient(verify=self._tls) as http:
            exchange = self._exchange(Awaiting(http), REPORT_SECONDS)
            return await exchange.report(item_id, effect, result, args)


class _Exchange(Exchange):
    """The steps of one call to Approvals."""

    async def verdicts(self, calls: Sequence[ToolCall], on_asked: OnAsked | None) -> list[Verdict]:
        asked = [await self._ask(call, on_asked) for call in calls]
        answered = [await self._answer(*pair) for pair in zip(calls, asked, strict=True)]
        # Last, so that a crash while one of them waits has spent none of the others.
        return [await self._use(each) for each in answered]

    async def _ask(self, call: ToolCall, on_asked: OnAsked | None) -> Verdict:
        try:
            item = await self._post(self.address.items, call.question())
        except InboxError as error:
            return Verdict(Outcome.FAILED).failed(error)
        waiting = Verdict.waiting(item["id"], self.address.link(item["id"]))
        if on_asked:
            on_asked(waiting.url)
        return waiting

    async def _answer(self, call: ToolCall, asked: Verdict) -> Verdict:
        """An approval that this returns has not been spent yet."""
        while asked.item_id is not None:
            try:
                item = await self.poll(asked.item_id)
            except InboxError as error:
                return asked.failed(error)
            if (answered := asked.answered(call, item)) is not None:
                return answered
            if not await self.pause():
                break
        return asked

    async def _use(self, verdict: Verdict) -> Verdict:
        if verdict.outcome is Outcome.REFUSED:
            await self.report(verdict.item_id, "not_run", "", None)
        elif verdict.outcome is Outcome.APPROVED:
            patient = replace(self, deadline=self.deadline + self.grace, grace=0)
            path, body = f"/items/{verdict.item_id}/spend", {"nonce": secrets.token_hex(16)}
            try:
                await patient._post(path, body)
            except InboxError as error:
                return verdict.failed(error)
        return verdict

    async def report(
        self, item_id: int | None, effect: Effect, result: object, args: Mapping[str, Any] | None
    ) -> bool:
        if item_id is None:
            return False
        try:
            entry = {"effect": effect, "result": _text(result), "args": plain(args, "args")}
            brief = replace(self, deadline=min(self.deadline, time.monotonic() + REPORT_SECONDS))
            await brief._post(f"/items/{item_id}/effects", {"effects": [entry]})
        except InboxError as error:
            logger.warning("The effect of item %s was not reported. %s", item_id, error)
            return False
        return True

    async def _post(self, path: str, body: object) -> dict[str, Any]:
        return await self.post(path, json.dumps(body).encode())


def _text(result: object) -> str:
    if not isinstance(result, str):
        try:
            result = "" if result is None else json.dumps(plain(result, ""), ensure_ascii=False)
        except NotJson:
            result = str(result)
    return result[:TEXT_LENGTH]
