"""`review-inbox mcp` and `review-inbox-gate`. Standard output is the protocol's alone."""

import asyncio
import re
import sys
from argparse import REMAINDER, ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Sequence
from importlib.util import find_spec

from ..approvals import AsyncApprovals
from ..options import declare_inbox

WAIT_SECONDS = 45  # Many clients give up on a call after 60.
SUMMARY = "put an MCP server's tools behind the inbox"


def main(argv: Sequence[str] | None = None) -> int:
    parser = ArgumentParser(prog="review-inbox-gate", description=SUMMARY)
    declare(parser)
    return run(parser.parse_args(argv))


def run(options: Namespace) -> int:
    parser, program = options.parser, options.parser.prog
    dashes, command = options.command[:1], options.command[1:]
    if dashes not in ([], ["--"]) or bool(command) == bool(options.server):
        parser.error("give either -- and the server's command, or --server URL")
    if find_spec("mcp_types") is None:  # It comes with mcp 2, and not with mcp 1.
        package = "review-inbox" if __name__.startswith("inbox.") else "review-inbox-client"
        return _fail(program, f"Install the mcp extra, as {package}[mcp].")
    from .relay import serve
    from .transports import Target, Unusable

    try:
        approvals = AsyncApprovals(options.url, options.inbox, wait=options.wait)
        target = Target(tuple(command), options.server or "", options.name)
    except ValueError as error:
        return _fail(program, str(error))
    try:
        asyncio.run(serve(target, approvals, frozenset(options.allow)))
    except Unusable as error:
        return _fail(program, str(error))
    except KeyboardInterrupt:
        return 130
    return 0


def declare(parser: ArgumentParser) -> None:
    parser.usage = "%(prog)s --url URL --inbox SLUG [options] (-- COMMAND... | --server URL)"
    parser.set_defaults(parser=parser)
    declare_inbox(parser, WAIT_SECONDS, "less than the client waits")
    flag = parser.add_argument
    flag(
        "--allow",
        action="append",
        default=[],
        metavar="TOOL",
        help="a tool that needs no approval; may be repeated",
    )
    flag("--server", type=_url, metavar="URL", help="reach the server over streamable HTTP")
    flag("--name", default="", help="what reviewers see the server called")
    flag("command", nargs=REMAINDER, metavar="-- COMMAND", help="start the server, over stdio")


def _url(text: str) -> str:
    if not re.match(r"https?://[^/\s]", text):
        raise ArgumentTypeError("must start with http:// or https://")
    return text


def _fail(program: str, message: str) -> int:
    print(f"{program}: {message}", file=sys.stderr)
    return 1
