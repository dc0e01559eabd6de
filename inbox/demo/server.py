"""Runs a real `langgraph dev` on loopback, cut off from the outside, for the demo and the tests."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path

import httpx

START_SECONDS = 180
# All that the server inherits. API keys, tracing settings and proxies stay behind.
INHERITED = ("PATH", "HOME", "LANG", "LC_ALL", "TMPDIR", "TZ", "PYTHONPATH", "LD_LIBRARY_PATH")
SETTINGS = {
    "LANGSMITH_TRACING": "false",
    "LANGGRAPH_CLI_NO_ANALYTICS": "1",
    "LANGGRAPH_NO_VERSION_CHECK": "true",
    "LANGGRAPH_DISABLE_FILE_PERSISTENCE": "true",
    "LOG_LEVEL": "WARNING",
    "LOG_COLOR": "false",
    "PYTHONUNBUFFERED": "1",
}


class ServerError(Exception):
    """The server did not start. The message is written for the person at the terminal."""


def require_demo_extra() -> None:
    needed = ("langgraph_cli", "langgraph_api", "langchain", "deepagents", "pydantic_ai")
    if missing := [name for name in needed if find_spec(name) is None]:
        raise ServerError(
            f"The demo needs packages that are not installed ({', '.join(missing)}). Install "
            'Review Inbox with its demo extra: in a clone, run bin/demo or pip install ".[demo]".'
        )


def inherited() -> dict[str, str]:
    return {name: os.environ[name] for name in INHERITED if name in os.environ}


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


@contextmanager
def langgraph_server(
    graphs: Mapping[str, str],
    folder: Path,
    *,
    environment: Mapping[str, str] | None = None,
    hurried: bool = True,
) -> Iterator[str]:
    """Serve `graphs` (id to "module:attribute") and give the server's URL.

    The server starts with no threads. `folder` gets its config and `server.log`.
    """
    require_demo_extra()
    folder.mkdir(parents=True, exist_ok=True)
    config = {
        "dependencies": ["."],
        "graphs": dict(graphs),
        "disable_persistence": True,
        "webhooks": {"url": {"disable_loopback": False, "require_https": False}},
    }
    (folder / "langgraph.json").write_text(json.dumps(config, indent=2))
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    log = folder / "server.log"
    command = [sys.executable, "-P", str(Path(__file__).with_name("server_process.py")), "dev"]
    command += ["--host=127.0.0.1", f"--port={port}", "--n-jobs-per-worker=10"]
    command += ["--no-browser", "--no-reload", "--allow-blocking"]
    with (
        log.open("wb") as output,
        subprocess.Popen(
            command,
            cwd=folder,
            env={
                **inherited(),
                **SETTINGS,
                **(environment or {}),
                "HURRIED": "1" if hurried else "",
            },
            stdin=subprocess.PIPE,  # Closes when we die, however we die; the server then ends.
            stdout=output,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        ) as process,
    ):
        try:
            _wait_until_up(process, url, log)
            yield url
        finally:
            # It keeps nothing on disk, so a graceful stop would only be slower.
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)


def _wait_until_up(process: subprocess.Popen[bytes], url: str, log: Path) -> None:
    deadline = time.monotonic() + START_SECONDS
    with httpx.Client(trust_env=False, timeout=2) as client:
        while process.poll() is None and time.monotonic() < deadline:
            with suppress(httpx.TransportError):
                if client.get(f"{url}/ok").is_success:
                    return
            time.sleep(0.1)
    problem = (
        f"did not answer within {START_SECONDS} seconds"
        if process.returncode is None
        else "stopped while starting"
    )
    ending = "\n".join(log.read_text(errors="replace").splitlines()[-25:])
    raise ServerError(f"The LangGraph server {problem}. Its log, {log}, ends:\n{ending}")
