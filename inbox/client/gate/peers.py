"""The client and the wrapped server, as the gate writes to them."""

import asyncio
import uuid
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import anyio
from mcp.shared import inbound
from mcp.shared.message import ClientMessageMetadata, SessionMessage
from mcp_types import (
    CONNECTION_CLOSED,
    PROTOCOL_VERSION_META_KEY,
    ErrorData,
    JSONRPCError,
    JSONRPCMessage,
    JSONRPCNotification,
    JSONRPCRequest,
    JSONRPCResponse,
    RequestId,
)

Json = dict[str, Any]
Reply = JSONRPCResponse | JSONRPCError

ENDED = "The MCP server has ended."


def object_in(parent: Mapping[str, Any] | None, key: str) -> Json:
    found = (parent or {}).get(key)
    return found if isinstance(found, dict) else {}


def stated_version(params: Mapping[str, Any] | None) -> str:
    """Only the newer protocol, which has no handshake, states it in each request."""
    version = object_in(params, "_meta").get(PROTOCOL_VERSION_META_KEY)
    return version if isinstance(version, str) else ""


def error(request_id: RequestId, code: int, message: str) -> JSONRPCError:
    return JSONRPCError(jsonrpc="2.0", id=request_id, error=ErrorData(code=code, message=message))


class Peer:
    """Sending never waits, so a peer that has stopped reading cannot hide a cancellation."""

    def __init__(self) -> None:
        self._outgoing: asyncio.Queue[SessionMessage | None] = asyncio.Queue()

    def send(self, message: JSONRPCMessage) -> None:
        self._outgoing.put_nowait(SessionMessage(message))

    def notify(self, method: str, params: Json) -> None:
        self.send(JSONRPCNotification(jsonrpc="2.0", method=method, params=params))

    def close(self) -> None:
        self._outgoing.put_nowait(None)

    async def write_to(self, stream: Any) -> None:
        with suppress(anyio.BrokenResourceError, anyio.ClosedResourceError):
            while message := await self._outgoing.get():
                await stream.send(message)


class Server(Peer):
    def __init__(self) -> None:
        super().__init__()
        # So that the gate's request ids never collide with the client's.
        self._prefix = f"gate-{uuid.uuid4().hex}-"
        self._awaited: dict[RequestId, asyncio.Future[Reply]] = {}
        self._handshake: RequestId | None = None
        self._agreed_version = ""
        self.has_ended = False

    def send(self, message: JSONRPCMessage, schema: object = None) -> None:
        """With the headers that HTTP wants. `schema` is a called tool's, which may name some."""
        if isinstance(message, JSONRPCRequest) and message.method == "initialize":
            self._handshake, self._agreed_version = message.id, ""
        metadata = ClientMessageMetadata(headers=self._headers(message, schema))
        self._outgoing.put_nowait(SessionMessage(message, metadata))

    def new_id(self) -> str:
        return self._prefix + uuid.uuid4().hex[:12]

    async def request(
        self, request_id: str, method: str, params: Json, schema: object = None
    ) -> Reply:
        if self.has_ended:
            return error(request_id, CONNECTION_CLOSED, ENDED)
        self._awaited[request_id] = asyncio.get_running_loop().create_future()
        self.send(
            JSONRPCRequest(jsonrpc="2.0", id=request_id, method=method, params=params), schema
        )
        try:
            return await self._awaited[request_id]
        finally:
            del self._awaited[request_id]

    def take(self, message: JSONRPCMessage) -> bool:
        """Whether it answers a request of the gate's own, and so is not for the client."""
        if not isinstance(message, Reply) or message.id is None:
            return False
        if isinstance(message, JSONRPCResponse) and message.id == self._handshake:
            self._handshake = None
            self._agreed_version = str(message.result.get("protocolVersion", ""))
        if (awaited := self._awaited.get(message.id)) and not awaited.done():
            awaited.set_result(message)
        return str(message.id).startswith(self._prefix)

    def note_end(self) -> None:
        self.has_ended = True
        for request_id in self._awaited:
            self.take(error(request_id, CONNECTION_CLOSED, ENDED))

    def _headers(self, message: JSONRPCMessage, schema: object) -> dict[str, str]:
        encode = inbound.encode_header_value
        params = (message.params or {}) if isinstance(message, JSONRPCRequest) else {}
        stated = stated_version(params)
        version = stated or self._agreed_version
        headers = {inbound.MCP_PROTOCOL_VERSION_HEADER: encode(version)} if version else {}
        if stated and isinstance(message, JSONRPCRequest):
            headers[inbound.MCP_METHOD_HEADER] = encode(message.method)
            name = params.get(inbound.NAME_BEARING_METHODS.get(message.method, ""))
            if isinstance(name, str):
                headers[inbound.MCP_NAME_HEADER] = encode(name)
            if inbound.find_invalid_x_mcp_header(schema) is None:
                mirrored = inbound.x_mcp_header_map(schema)
                headers |= inbound.mcp_param_headers(mirrored, object_in(params, "arguments"))
        return headers
