"""Passes messages both ways as they are, but for tool calls.

It works on JSON-RPC messages and holds no session of its own. So the client and the server agree
on a version between themselves, and methods that the gate has never heard of still work.
"""

import asyncio
import logging
from typing import Any

from mcp.server.stdio import stdio_server
from mcp.shared.message import SessionMessage
from mcp_types import INVALID_REQUEST, JSONRPCMessage, JSONRPCNotification, JSONRPCRequest

from ..approvals import AsyncApprovals
from .calls import Call, Gate
from .peers import ENDED, Peer, Server, error
from .transports import Input, Target, Unusable

logger = logging.getLogger(__package__)

# Once either side has gone, for a running tool to end and be reported.
CLOSING_SECONDS = 10


async def serve(target: Target, approvals: AsyncApprovals, allowed: frozenset[str]) -> None:
    """Until the client goes. Raises Unusable if the server goes first."""
    gate = Gate(Peer(), Server(), target, approvals, allowed)
    try:
        async with target.connect() as (from_server, to_server):
            relay = _Relay(gate)
            async with stdio_server(relay.input) as (from_client, to_client):
                await relay.run(from_client, to_client, from_server, to_server)
    except* BrokenPipeError:
        pass  # The client has gone.
    if gate.server.has_ended:
        raise Unusable(ENDED)


class _Relay:
    def __init__(self, gate: Gate) -> None:
        self.gate, self.input = gate, Input()
        self._calls: dict[Call, asyncio.Task[None]] = {}

    async def run(self, from_client: Any, to_client: Any, from_server: Any, to_server: Any) -> None:
        async with to_client, asyncio.TaskGroup() as tasks:
            tasks.create_task(self.gate.client.write_to(to_client))
            writing = tasks.create_task(self.gate.server.write_to(to_server))
            reading = tasks.create_task(self._read_server(from_server))
            try:
                async for received in from_client:
                    if isinstance(received, SessionMessage):  # The transport refused any other.
                        self._from_client(received.message)
            finally:
                for call in self._calls:
                    self._stop_holding(call, "The gate is closing.")
            if self._calls:
                await asyncio.wait(self._calls.values(), timeout=CLOSING_SECONDS)
            for task in (writing, reading):
                task.cancel()
            self.gate.client.close()

    async def _read_server(self, stream: Any) -> None:
        async for received in stream:
            if isinstance(received, SessionMessage) and not self.gate.server.take(received.message):
                self.gate.client.send(received.message)
        self.gate.server.note_end()
        self.input.end()

    def _from_client(self, message: JSONRPCMessage) -> None:
        match message:
            case JSONRPCRequest() if call := self._call(message.id):
                # The client would take any reply with this id for the call's, and stop waiting.
                self._stop_holding(call, "Another request came with its id.")
                said = "A tool call with this id was still under way."
                if call.has_started:
                    said += " That tool may have run."
                self.gate.client.send(error(message.id, INVALID_REQUEST, said))
            case JSONRPCRequest(method="tools/call"):
                self._start(message)
            case JSONRPCNotification(method="tools/call"):
                logger.warning("A tool call without an id was dropped. Nobody could wait for it.")
            case JSONRPCNotification(method="notifications/cancelled", params=dict(params)) if (
                call := self._call(params.get("requestId"))
            ):
                call.abandon(self._calls[call], params)
            case _:
                self.gate.server.send(message)

    def _start(self, request: JSONRPCRequest) -> None:
        call = Call(self.gate, request)
        self._calls[call] = asyncio.create_task(call.handle())
        self._calls[call].add_done_callback(lambda _: self._calls.pop(call))

    def _stop_holding(self, call: Call, cause: str) -> None:
        if not call.has_started:
            call.refuse(f"The tool did not run. {cause}")
            self._calls[call].cancel()

    def _call(self, request_id: object) -> Call | None:
        # As text, since the SDKs take 7 and "7" for one id.
        waited_for = (call for call in self._calls if call.is_awaited)
        return next((call for call in waited_for if str(call.id) == str(request_id)), None)
