"""One tool call, from the client's request to its reply."""

import asyncio
import itertools
import logging
import time
from dataclasses import dataclass, field, replace

from mcp_types import (
    CLIENT_CAPABILITIES_META_KEY,
    CONNECTION_CLOSED,
    INTERNAL_ERROR,
    INVALID_PARAMS,
    INVALID_REQUEST,
    PARSE_ERROR,
    REQUEST_TIMEOUT,
    JSONRPCError,
    JSONRPCRequest,
    JSONRPCResponse,
)

from ..approvals import GRACE_SECONDS, AsyncApprovals, Effect
from ..encoding import digest
from . import tools
from .continuations import Approved, Continuations
from .peers import Json, Peer, Reply, Server, error, object_in, stated_version
from .transports import Target

logger = logging.getLogger(__package__)

PROGRESS_SECONDS = 2.0
SHORTEST_LISTING_SECONDS = 10.0
LATE_RESULT_SECONDS = 60.0
REPORT_PAUSES = (5, 30, 120, 600)

_TASKS = "io.modelcontextprotocol/tasks"
# No other key is passed on: some servers would read "Arguments" as "arguments".
_PASSED = ("name", "arguments", "_meta", "inputResponses", "requestState", "task")
# Transports and proxies make these up when a reply is lost, so they do not show what the tool did.
_LOST = {CONNECTION_CLOSED, PARSE_ERROR, REQUEST_TIMEOUT}
_LOST_OVER_HTTP = {*_LOST, INTERNAL_ERROR, INVALID_REQUEST}


@dataclass(frozen=True)
class Gate:
    client: Peer
    server: Server
    target: Target
    approvals: AsyncApprovals
    allowed: frozenset[str]
    continuations: Continuations = field(default_factory=Continuations)


class Call:
    def __init__(self, gate: Gate, request: JSONRPCRequest) -> None:
        self._gate, self.id = gate, request.id
        self._params = {key: each for key, each in (request.params or {}).items() if key in _PASSED}
        self._name: str = self._params.get("name", "")
        self._args, self._meta = (object_in(self._params, key) for key in ("arguments", "_meta"))
        self._server_id = gate.server.new_id()
        self.has_started, self.is_awaited = False, True

    async def handle(self) -> None:
        try:
            await self._handle()
        except tools.NotListed as cause:
            self.refuse(f"The tool did not run. Its server did not list its tools: {cause}")
        except Exception:
            logger.exception("The gate failed on a call to %r.", self._name)
            self._reply(error(self.id, INTERNAL_ERROR, "The gate failed. Its log says why."))

    def abandon(self, task: "asyncio.Task[None]", notice: Json) -> None:
        """The client has given up. A tool that is running may still end, and be reported."""
        self.is_awaited = False
        if self.has_started:
            params = notice | {"requestId": self._server_id}
            self._gate.server.notify("notifications/cancelled", params)
            asyncio.get_running_loop().call_later(LATE_RESULT_SECONDS, task.cancel)
        else:
            task.cancel()

    async def _handle(self) -> None:
        given = self._params.get("arguments")
        if not (self._name and isinstance(self._name, str) and isinstance(given, dict | None)):
            said = "A tool call needs a name, and its arguments must be an object."
            self._reply(error(self.id, INVALID_PARAMS, said))
        elif self._name in self._gate.allowed:
            names_headers = self._gate.target.url and stated_version(self._params)
            tool = await self._look_up() if names_headers else None
            self._reply(await self._send(self._params, object_in(tool, "inputSchema")))
        elif self._params.get("task") is not None:
            said = "A tool that needs approval cannot be called as a task. Call it directly."
            self._reply(error(self.id, INVALID_PARAMS, said))
        # A library can swallow a task's cancellation, so that alone is not relied on.
        elif (approved := await self._approval()) and self.is_awaited:
            await self._run(approved)

    async def _approval(self) -> Approved | None:
        """Without one, the client has been told why."""
        gate, call = self._gate, digest([self._name, self._args])
        if (state := self._params.get("requestState")) is not None:
            if not (approved := gate.continuations.redeem(state, call)):
                self.refuse(
                    "The tool was not called again. Its requestState is used, has expired, or was "
                    "not issued for this tool and these arguments. To ask for approval again, call "
                    "the tool without it."
                )
            return approved
        deadline = time.monotonic() + gate.approvals.wait
        tool = await self._look_up()
        asked = tools.to_review(gate.target, self._name, self._args, tool)
        links: list[str] = []
        progress = asyncio.create_task(self._show_progress(links))
        try:
            left = max(0, deadline - time.monotonic())
            verdict = await gate.approvals.request(asked, on_asked=links.append, wait=left)
        finally:
            progress.cancel()
        if not verdict:
            self.refuse(verdict.message)
            return None
        return Approved(verdict, call, asked.schema, time.time())

    async def _look_up(self) -> Json | None:
        seconds = max(self._gate.approvals.wait + GRACE_SECONDS, SHORTEST_LISTING_SECONDS)
        return await tools.look_up(self._gate.server, self._name, self._meta, seconds)

    async def _show_progress(self, links: list[str]) -> None:
        if (token := self._meta.get("progressToken")) is None:
            return
        for count in itertools.count(1):
            message = f"Waiting for approval at {links[0]}" if links else "Asking for approval"
            # Progress must rise, and the tool's own follows under the same token.
            params = {"progressToken": token, "progress": count / 1e6, "message": message}
            self._gate.client.notify("notifications/progress", params)
            await asyncio.sleep(PROGRESS_SECONDS if links else PROGRESS_SECONDS / 4)

    async def _run(self, approved: Approved) -> None:
        verdict = approved.verdict
        params: Json = {"name": self._name, "arguments": verdict.args}
        # Reviewers do not see input, so only a tool that has asked for some is given any.
        continues = self._params.get("requestState") is not None
        optional = {
            "_meta": _without_tasks(self._meta) or None,
            "inputResponses": self._params.get("inputResponses") if continues else None,
            "requestState": approved.server_state,
        }
        params |= {key: value for key, value in optional.items() if value is not None}
        reply = await self._send(params, approved.schema)
        if isinstance(reply, JSONRPCResponse) and _type_of(reply) == "input_required":
            state = reply.result.get("requestState")
            ours = self._gate.continuations.issue(replace(approved, server_state=state))
            reply.result["requestState"] = ours
            return self._reply(reply)
        effect, result = self._effect_of(reply)
        if effect is None:
            unknown = f"The tool may have run. See {verdict.url}"
            return self._reply(_with_note(reply, f"{unknown} {verdict.message}".strip()))
        # Before the reply, or the client's next identical call would be taken for a repeat.
        for pause in (0, *REPORT_PAUSES):
            await asyncio.sleep(pause)
            taken = await self._gate.approvals.report(
                verdict.item_id, effect, result, args=verdict.args
            )
            self._reply(_with_note(reply, verdict.message))
            if taken:
                break

    async def _send(self, params: Json, schema: object) -> Reply:
        self.has_started = True
        return await self._gate.server.request(self._server_id, "tools/call", params, schema)

    def _effect_of(self, reply: Reply) -> tuple[Effect | None, object]:
        if isinstance(reply, JSONRPCError):
            lost = _LOST_OVER_HTTP if self._gate.target.url else _LOST
            # Some servers answer a cancellation with an error, whatever the tool goes on to do.
            is_known = self.is_awaited and reply.error.code not in lost
            return "errored" if is_known else None, reply.error.message
        if _type_of(reply) != "complete":
            return None, ""
        blocks = [each for each in _content(reply) if isinstance(each, dict)]
        text = "\n".join(str(each.get("text", f"[{each.get('type')}]")) for each in blocks)
        effect: Effect = "errored" if reply.result.get("isError") else "ran"
        return effect, text or reply.result.get("structuredContent")

    def refuse(self, message: str) -> None:
        result = {"content": [_text(message)], "isError": True}
        if stated_version(self._params):
            result["resultType"] = "complete"
        self._reply(JSONRPCResponse(jsonrpc="2.0", id=self.id, result=result))

    def _reply(self, reply: Reply) -> None:
        """At most once, and not to a client that has given up."""
        if self.is_awaited:
            self.is_awaited = False
            self._gate.client.send(reply.model_copy(update={"id": self.id}))


def _without_tasks(meta: Json) -> Json:
    """Told that the client takes tasks, a server could run the tool after its call has ended."""
    capabilities = object_in(meta, CLIENT_CAPABILITIES_META_KEY)
    if _TASKS not in (extensions := object_in(capabilities, "extensions")):
        return meta
    others = {name: each for name, each in extensions.items() if name != _TASKS}
    return meta | {CLIENT_CAPABILITIES_META_KEY: capabilities | {"extensions": others}}


def _type_of(reply: JSONRPCResponse) -> object:
    return reply.result.get("resultType") or "complete"


def _content(reply: JSONRPCResponse) -> list[object]:
    content = reply.result.get("content")
    return content if isinstance(content, list) else []


def _text(message: str) -> Json:
    # Half a surrogate pair, which a reason can hold, would end the transport.
    return {"type": "text", "text": message.encode(errors="replace").decode()}


def _with_note(reply: Reply, note: str) -> Reply:
    if not note:
        return reply
    if isinstance(reply, JSONRPCError):
        told = reply.error.model_copy(update={"message": f"{reply.error.message} ({note})"})
        return reply.model_copy(update={"error": told})
    result = reply.result | {"content": [*_content(reply), _text(note)]}
    return reply.model_copy(update={"result": result})
