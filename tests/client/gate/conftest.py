import json
import os
import socket
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from tests.client.gate import bank as bank_module
from tests.client.gate import forking
from tests.client.gate.sessions import connected
from tests.operations.installation import ROOT
from tests.rig.desk import WAIT_SECONDS

NEWER, OLDER = "2026-07-28", "legacy"
STDIO = ("--", sys.executable, bank_module.__file__)


class Bank:
    """The server over HTTP. Those that a gate starts share its ledger."""

    def __init__(self, folder, url):
        self.folder, self.http = folder, ("--server", url)

    def ledger(self):
        return [json.loads(line) for line in (self.folder / "ledger").read_text().splitlines()]

    def release(self, payee):
        (self.folder / payee).touch()


@pytest.fixture(scope="session")
def running_bank(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bank")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        command = [*STDIO[1:], str(listener.fileno())]
        environment = os.environ | {"BANK": str(folder)}
        with subprocess.Popen(command, env=environment, pass_fds=[listener.fileno()]) as process:
            yield Bank(folder, f"http://127.0.0.1:{listener.getsockname()[1]}/mcp")
            process.kill()


@pytest.fixture
def bank(running_bank):
    (running_bank.folder / "ledger").write_text("")
    return running_bank


@pytest.fixture(scope="session")
def forked_gate():
    """The arguments for Python that start one. The folder's path is short enough for a socket."""
    with TemporaryDirectory() as folder, socket.socket(socket.AF_UNIX) as listener:
        listener.bind(address := f"{folder}/gates")
        listener.listen()
        command = [sys.executable, "-m", forking.__name__, "serve", str(listener.fileno())]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen(command, cwd=ROOT, pass_fds=[listener.fileno()], **pipes) as process:
            yield ("-S", forking.__file__, address)
            process.kill()


class Gates:
    """Starts gates for the desk's inbox."""

    def __init__(self, desk, bank, folder, program):
        self.url, self._slug, self._note = desk.url, desk.inbox.slug, folder / "pid"
        self.program = program
        self.environment = {
            "GATE_PID": str(self._note),
            "INBOX_TOKEN": desk.token,
            "BANK": str(bank.folder),
            "PYTHONPATH": str(ROOT),
            "MCP_AUTHORIZATION": "Bearer for-the-bank",
        }

    def command(self, *server, wait=WAIT_SECONDS):
        flags = ["--url", self.url, "--inbox", self._slug, "--wait", str(wait), "--allow", "about"]
        return [sys.executable, *self.program, *flags, *server]

    def connect(self, *server, mode=NEWER, **options):
        return connected(self.command(*server, **options), self.environment, mode)

    @property
    def pid(self):
        """Of the one that was forked last."""
        return int(self._note.read_text())


@pytest.fixture
def gates(desk, bank, tmp_path, forked_gate):
    return Gates(desk, bank, tmp_path, forked_gate)


def has_ended(pid):
    """An orphan stays listed, as a zombie, where nothing reaps it."""
    try:
        os.kill(pid, 0)
        return Path("/proc").exists() and ") Z " in Path(f"/proc/{pid}/stat").read_text()
    except (ProcessLookupError, FileNotFoundError):
        return True
