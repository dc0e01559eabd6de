"""The official MCP client, for tests that are not async. As a program, it makes one call."""

import os
import sys
from contextlib import contextmanager
from functools import partial

from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters
from mcp_types import ElicitResult

WAIT_SECONDS = 60


class Session:
    def __init__(self, portal, client):
        self.portal, self.client, self.progress = portal, client, []

    def do(self, method, *args, **options):
        return self.portal.start_task_soon(partial(method, *args, **options)).result(WAIT_SECONDS)

    def start(self, tool, **args):
        """Gives a future. Cancelling it cancels the call."""

        async def note(progress, total, message):
            self.progress.append((progress, message))

        call = partial(self.client.call_tool, tool, args, progress_callback=note)
        return self.portal.start_task_soon(call)


def said(call):
    """The texts of its result. Those of a tool error follow "Error: "."""
    result = call.result(WAIT_SECONDS)
    return "Error: " * result.is_error + " ".join(each.text for each in result.content)


async def give_code(context, params):
    return ElicitResult(action="accept", content={"code": "1234"})


@contextmanager
def connected(command, environment, mode="legacy"):
    program, *arguments = map(str, command)
    process = StdioServerParameters(command=program, args=arguments, env=environment)
    client = Client(process, mode=mode, elicitation_callback=give_code)
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(client):
        yield Session(portal, client)


if __name__ == "__main__":
    with connected(sys.argv[1:], dict(os.environ)) as session:
        print(said(session.start("pay", amount=1, to="nobody")))
