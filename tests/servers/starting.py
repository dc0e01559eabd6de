"""Starts each server on loopback with the test graphs. Each gives its URL while it runs."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, nullcontext, suppress

import httpx

from inbox.demo.server import INHERITED, SETTINGS, START_SECONDS, ServerError, free_port
from tests.graphs import GRAPHS
from tests.rig.deployment import ROOT
from tests.rig.postgres import Postgres
from tests.servers.installing import HERE, node_modules, python_environment

PLAIN = (
    *("ask", "two_nodes", "two_in_one", "ask_twice", "loop", "subgraph", "fails_later"),
    *("parallel", "parallel_subgraph", "breakpoint", "nested_breakpoint"),
)
WITHOUT_LANGCHAIN = {name: GRAPHS[name] for name in PLAIN}
SERVED = WITHOUT_LANGCHAIN | {"middleware": "tests.servers.agent:graph"}


def current(folder):
    return _langgraph_dev(sys.executable, folder, SERVED)


def langgraph_1_0(folder):
    return _langgraph_dev(python_environment("langgraph-1.0"), folder, SERVED)


def langgraph_0_3(folder):
    return _langgraph_dev(python_environment("langgraph-0.3"), folder, WITHOUT_LANGCHAIN)


def custom_auth(folder):
    auth = {"path": f"{HERE}/auth.py:auth", "disable_studio_auth": True}
    graphs = SERVED | {"who": "tests.servers.auth:who"}
    return _langgraph_dev(sys.executable, folder, graphs, auth=auth)


@contextmanager
def aegra(folder):
    python, port = python_environment("aegra", "3.12"), free_port()
    _configure(folder / "aegra.json", SERVED)
    command = [python, "-m", "uvicorn", "aegra_api.main:app", "--host=127.0.0.1", f"--port={port}"]
    with (
        Postgres() as postgres,
        _running(command, folder, port, DATABASE_URL=postgres.url) as url,
    ):
        yield url


def javascript(folder):
    modules, port = node_modules(), free_port()
    shutil.copytree(HERE / "javascript", folder, dirs_exist_ok=True)
    (folder / "node_modules").symlink_to(modules)
    config = {"node_version": "20", "graphs": {name: f"./graphs.mjs:{name}" for name in SERVED}}
    (folder / "langgraph.json").write_text(json.dumps(config))
    return _running([modules / ".bin" / "langgraphjs", *_dev_arguments(port)], folder, port)


def ag_ui(folder):
    python, port = python_environment("ag-ui"), free_port()
    app = "tests.servers.ag_ui_app:app"
    return _running(
        [python, "-m", "uvicorn", app, "--host=127.0.0.1", f"--port={port}"], folder, port
    )


def mlflow(folder):
    python_environment("mlflow")
    return nullcontext("")  # Its test starts it.


LANGGRAPH_SERVERS = {
    "current": current,
    "langgraph-1.0": langgraph_1_0,
    "langgraph-0.3": langgraph_0_3,
    "aegra": aegra,
    "javascript": javascript,
    "custom-auth": custom_auth,
}
SERVERS = LANGGRAPH_SERVERS | {"ag-ui": ag_ui, "mlflow": mlflow}
# These have no LangGraph API, so each has a test file of its own.
OWN_TESTS = {"ag-ui": HERE / "test_ag_ui.py", "mlflow": HERE / "test_mlflow.py"}


def _langgraph_dev(python, folder, graphs, **config):
    port = free_port()
    _configure(folder / "langgraph.json", graphs, **config)
    command = [python, "-c", "from langgraph_cli.cli import cli; cli()", *_dev_arguments(port)]
    return _running([*command, "--allow-blocking"], folder, port)


def _dev_arguments(port):
    place = ["--host=127.0.0.1", f"--port={port}"]
    return ["dev", *place, "--n-jobs-per-worker=10", "--no-browser", "--no-reload"]


def _configure(path, graphs, **config):
    # Not every server loads a graph by its module's name, but they all load one from a file.
    lines = [
        "from {} import {} as {}\n".format(*place.split(":"), name)
        for name, place in graphs.items()
    ]
    path.with_name("served.py").write_text("".join(lines))
    served = {name: f"./served.py:{name}" for name in graphs}
    path.write_text(json.dumps({"dependencies": ["."], "graphs": served, **config}))


@contextmanager
def _running(command, folder, port, **environment):
    (folder / "received").mkdir()
    environment |= {name: os.environ[name] for name in INHERITED if name in os.environ} | SETTINGS
    environment |= {"PYTHONPATH": str(ROOT), "REVIEW_INBOX_TEST_RECORDS": str(folder / "received")}
    url, log = f"http://127.0.0.1:{port}", folder / "server.log"
    with (
        log.open("wb") as output,
        subprocess.Popen(
            command,
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        ) as process,
    ):
        try:
            if not _comes_up(process, url):
                ending = "\n".join(log.read_text(errors="replace").splitlines()[-25:])
                raise ServerError(f"The server did not start. Its log, {log}, ends:\n{ending}")
            yield url
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)


def _comes_up(process, url):
    deadline = time.monotonic() + START_SECONDS
    with httpx.Client(trust_env=False, timeout=2) as client:
        while process.poll() is None and time.monotonic() < deadline:
            with suppress(httpx.TransportError):
                if client.get(f"{url}/info").is_success:
                    return True
            time.sleep(0.2)
    return False
