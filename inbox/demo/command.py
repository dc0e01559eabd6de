"""review-inbox demo: the inbox and a real LangGraph server, in a throwaway data folder."""

import os
import signal
import sys
import tempfile
from argparse import Namespace
from pathlib import Path

from inbox.cli import startup
from inbox.demo.server import ServerError, require_demo_extra
from inbox.environment import PREFIX
from reviewqueue.lib.errors import Refused


def demo(options: Namespace) -> None:
    # As an exit, so that the server and the folder are cleaned up on the way out.
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: sys.exit())
    try:
        require_demo_extra()
        with tempfile.TemporaryDirectory(
            prefix="review-inbox-demo-", ignore_cleanup_errors=True
        ) as folder:
            # A real database or key in the environment must never be touched by the demo.
            for name in [name for name in os.environ if name.startswith(PREFIX)]:
                del os.environ[name]
            os.environ[f"{PREFIX}DATA_DIR"] = folder
            startup.prepare()
            from inbox.demo import show

            show.run(Path(folder), options.port)
    except ServerError as error:
        raise Refused(str(error)) from None
