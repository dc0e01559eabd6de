"""The process that `server.py` starts: the `langgraph` command, tied to its parent's life."""

import asyncio
import os
import signal
import sys
import threading
from collections.abc import AsyncIterator
from contextlib import suppress
from importlib import import_module
from typing import Any

PICKUP_SECONDS = 0.03


def end_with_parent() -> None:
    """Kill this process and its children once the parent's end of standard input closes."""

    def watch() -> None:
        os.read(sys.stdin.fileno(), 1)
        os.killpg(0, signal.SIGKILL)

    threading.Thread(target=watch, daemon=True).start()


def keep_nothing_on_disk() -> None:
    """The command overwrites that setting, so it is read first.

    With files, the server loads all of them again for every read of a thread's state.
    """
    with suppress(ImportError):
        import_module("langgraph_runtime_inmem.checkpoint")


def pick_up_runs_sooner() -> None:
    """Shorten the idle queue's sleep, which has no setting and delays each run by 0.5 to 1 s."""
    try:
        runs = import_module("langgraph_runtime_inmem.ops").Runs
        next_runs = runs.next
    except (ImportError, AttributeError):
        return  # Another version of the server: it works, at its own pace.

    async def sooner(wait: bool, **options: Any) -> AsyncIterator[object]:
        if wait:
            await asyncio.sleep(PICKUP_SECONDS)
        async for run in next_runs(wait=False, **options):
            yield run

    runs.next = staticmethod(sooner)


if __name__ == "__main__":
    end_with_parent()
    keep_nothing_on_disk()
    if os.environ.get("HURRIED"):
        pick_up_runs_sooner()
    from langgraph_cli.cli import cli

    cli(prog_name="langgraph")
