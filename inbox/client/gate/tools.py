"""What the server says of a tool, and what reviewers are shown of that."""

import asyncio

from mcp_types import JSONRPCError

from ..tool_calls import ToolCall
from .peers import Json, Server, object_in
from .transports import Target

_HINTS = {
    "readOnlyHint": ("changes things", "only reads"),
    "destructiveHint": ("only adds", "may destroy"),
    "idempotentHint": ("acts again if repeated", "is safe to repeat"),
    "openWorldHint": ("stays within its own system", "reaches outside systems"),
}


class NotListed(Exception):
    """The server did not give its list of tools."""


async def look_up(server: Server, name: str, meta: Json, seconds: float) -> Json | None:
    """Afresh for each call: a client need not have listed the tools, and they can change."""
    meta = {key: value for key, value in meta.items() if key != "progressToken"}
    params: Json = {"_meta": meta} if meta else {}
    try:
        async with asyncio.timeout(seconds):
            while True:
                reply = await server.request(server.new_id(), "tools/list", params)
                if isinstance(reply, JSONRPCError):
                    raise NotListed(reply.error.message)
                tools = reply.result.get("tools")
                for tool in tools if isinstance(tools, list) else ():
                    if isinstance(tool, dict) and tool.get("name") == name:
                        return tool
                if not (cursor := reply.result.get("nextCursor")):
                    return None
                params = params | {"cursor": cursor}
    except TimeoutError:
        raise NotListed("It did not reply in time.") from None


def to_review(target: Target, name: str, args: Json, tool: Json | None) -> ToolCall:
    details = {"MCP server": target.label}
    hints = object_in(tool, "annotations")
    claims = [words[hints[key]] for key, words in _HINTS.items() if type(hints.get(key)) is bool]
    if claims:
        details["The server's own claim, not checked"] = f"This tool {', '.join(claims)}."
    if tool is None:
        details["Note"] = "The server does not list this tool."
    description = (tool or {}).get("description")
    return ToolCall(
        name,
        args,
        description=description if isinstance(description, str) else "",
        schema=object_in(tool, "inputSchema") or None,
        source=target.identity,
        details=details,
        metadata={"mcp_server": target.label},
    )
