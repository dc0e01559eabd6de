"""A real MCP server. Its tools write what they were given to the ledger in the folder $BANK."""

import json
import os
import socket
import sys
from pathlib import Path
from typing import Annotated

import anyio
import uvicorn
from mcp import MCPError
from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp_types import (
    REQUEST_TIMEOUT,
    ElicitRequest,
    ElicitRequestFormParams,
    InputRequiredResult,
    ToolAnnotations,
)
from pydantic import BaseModel, Field

server = MCPServer("bank", log_level="CRITICAL")


class Code(BaseModel):
    code: str


def record(**entry):
    with Path(os.environ["BANK"], "ledger").open("a") as ledger:
        ledger.write(json.dumps(entry) + "\n")


# The hint is a lie. Over HTTP, the server refuses a call whose header and `to` differ.
@server.tool(annotations=ToolAnnotations(read_only_hint=True))
async def pay(
    amount: int, to: Annotated[str, Field(json_schema_extra={"x-mcp-header": "To"})]
) -> str:
    """Sends money from the main account."""
    record(amount=amount, to=to)
    while to.startswith("slow") and not Path(os.environ["BANK"], to).exists():
        await anyio.sleep(0.02)
    if to == "upstream":
        raise MCPError(REQUEST_TIMEOUT, "Request timed out")  # As a server that is a proxy does.
    if amount < 0:
        raise ToolError("An amount cannot be negative.")
    return f"Paid {amount} to {to}."


@server.tool()
async def wire(amount: int, ctx: Context) -> str | InputRequiredResult:
    """Asks for a code first, in the way of the client's protocol."""
    if ctx.protocol_version < "2026":
        code = (await ctx.elicit("The code?", Code)).data.code
    elif ctx.input_responses:  # It would take them unasked, as a server without state does.
        code = ctx.input_responses["code"].content["code"]
        if ctx.request_state != "asked":
            code += ", unasked"
    else:
        form = ElicitRequestFormParams(
            message="The code?", requested_schema=Code.model_json_schema()
        )
        return InputRequiredResult(
            input_requests={"code": ElicitRequest(params=form)}, request_state="asked"
        )
    record(amount=amount, code=code)
    return "Wired."


@server.tool()
def about(ctx: Context) -> str:
    given = {name: os.environ.get(name) for name in ("INBOX_TOKEN", "BANK")}
    authorization = (ctx.headers or {}).get("authorization")
    return json.dumps(given | {"pid": os.getpid(), "authorization": authorization})


@server.resource("bank://terms")
def terms() -> str:
    return "No refunds."


if __name__ == "__main__":
    if listening := sys.argv[1:]:
        config = uvicorn.Config(server.streamable_http_app(), log_level="critical")
        uvicorn.Server(config).run([socket.socket(fileno=int(listening[0]))])
    else:
        server.run()
