"""The gate's two connections: standard input and output to its client, and one to its server."""

import asyncio
import json
import os
import re
import threading
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from typing import Any

import anyio
import httpx2
from mcp.client.stdio import StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client

from ..approvals import TOKEN_VARIABLE

AUTHORIZATION_VARIABLE = "MCP_AUTHORIZATION"
CONNECT_SECONDS = 30

Streams = tuple[Any, Any]  # To read and to write. The package does not export their types.


class Unusable(Exception):
    """The server cannot be started, or has ended."""


@dataclass(frozen=True)
class Target:
    """The wrapped server: a command, or else a URL."""

    command: tuple[str, ...]
    url: str
    name: str

    def __post_init__(self) -> None:
        try:
            httpx2.URL(self.url)
        except httpx2.InvalidURL as error:
            raise ValueError(f"The server's URL cannot be used: {error}") from None
        if not re.fullmatch(r"[ -~]*", _authorization()):
            raise ValueError(f"{AUTHORIZATION_VARIABLE} holds a character that cannot be sent.")

    @property
    def identity(self) -> str:
        """An approval for one server is no approval for another."""
        return json.dumps([self.name, self.url or [os.getcwd(), *self.command]])

    @property
    def label(self) -> str:
        """For reviewers. Other arguments, and the rest of a URL, often hold a password."""
        if self.name or self.url:
            return self.name or httpx2.URL(self.url).netloc.decode()
        files = [self.command[0], *filter(os.path.isfile, self.command[1:])]
        return " ".join(map(os.path.basename, files))

    @asynccontextmanager
    async def connect(self) -> AsyncIterator[Streams]:
        async with AsyncExitStack() as stack:
            if self.url:
                http = await stack.enter_async_context(_http_client())
                transport = streamable_http_client(
                    self.url,
                    http_client=http,
                    max_sse_event_size=None,
                    keep_open_on_network_error=True,
                )
                yield await stack.enter_async_context(transport)
                return
            program, *arguments = self.command
            inherited = {key: value for key, value in os.environ.items() if key != TOKEN_VARIABLE}
            process = StdioServerParameters(command=program, args=arguments, env=inherited)
            try:
                streams = await stack.enter_async_context(stdio_client(process))
            except OSError as error:
                raise Unusable(f"{program} cannot be started: {error.strerror}.") from None
            yield streams


def _authorization() -> str:
    return os.environ.get(AUTHORIZATION_VARIABLE, "").strip()


def _http_client() -> httpx2.AsyncClient:
    headers = {"Authorization": value} if (value := _authorization()) else {}
    # How long a tool may take is for the client to say.
    return httpx2.AsyncClient(headers=headers, timeout=httpx2.Timeout(CONNECT_SECONDS, read=None))


class Input(anyio.AsyncFile[str]):
    """Standard input that can be ended from inside. Otherwise the gate would outlive its server."""

    def __init__(self) -> None:
        # Not sys.stdin, whose lock Python needs at exit, when a read may still hold it.
        super().__init__(open(0, encoding="utf-8", errors="replace", closefd=False))  # noqa: SIM115
        self._loop = asyncio.get_running_loop()
        self._lines: asyncio.Queue[str] = asyncio.Queue()
        # Not one of anyio's threads, which Python waits for at exit.
        threading.Thread(target=self._read, daemon=True).start()

    async def readline(self) -> str:
        return await self._lines.get()

    def end(self) -> None:
        self._lines.put_nowait("")

    def _read(self) -> None:
        with suppress(RuntimeError):  # The loop has closed.
            try:
                for line in self.wrapped:
                    self._loop.call_soon_threadsafe(self._lines.put_nowait, line)
            finally:
                self._loop.call_soon_threadsafe(self.end)
