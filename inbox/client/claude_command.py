"""`review-inbox hook` and `review-inbox-hook`: a command hook for Claude Code.

Claude Code runs the tool after any exit status but 2, so every failure here ends with that one.
"""

import asyncio
import json
import os
import signal
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from pathlib import Path

from .approvals import WAIT_SECONDS, AsyncApprovals
from .claude import SPARE_SECONDS, respond
from .options import declare_inbox

SUMMARY = "put Claude Code's tools behind the inbox, as a hook"
BLOCK = 2  # argparse ends with it too.


class _Notes:
    """A file for each running call, since the hook that reports is another process."""

    def __init__(self) -> None:
        cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
        self._folder = cache / "review-inbox-hook"
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)

    def __setitem__(self, call: str, item_id: int | None) -> None:
        (self._folder / call).write_text(str(item_id))

    def pop(self, call: str, default: None) -> int | None:
        try:
            item_id = int((self._folder / call).read_text())
        except FileNotFoundError:
            return default
        (self._folder / call).unlink()
        return item_id


def main(argv: Sequence[str] | None = None) -> int:
    parser = ArgumentParser(prog="review-inbox-hook", description=SUMMARY)
    declare(parser)
    return run(parser.parse_args(argv))


def run(options: Namespace) -> int:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: sys.exit(_block("It was stopped.")))
    try:
        approvals = AsyncApprovals(options.url, options.inbox, wait=options.wait)
        event = json.load(sys.stdin.buffer)
        print(json.dumps(asyncio.run(respond(approvals, event, _Notes()))), flush=True)
    except (json.JSONDecodeError, KeyError, TypeError) as error:
        return _block(f"Its input is not a tool event of Claude Code's ({error}).")
    except Exception as error:
        return _block(str(error) or repr(error))
    return 0


def declare(parser: ArgumentParser) -> None:
    declare_inbox(parser, WAIT_SECONDS, f"{SPARE_SECONDS:g} less than the hook's timeout")


def _block(cause: str) -> int:
    print(f"Review Inbox's hook failed. {cause}", file=sys.stderr)
    return BLOCK
