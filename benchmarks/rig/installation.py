"""One installation, run by its own command in processes of its own."""

import json
import os
import re
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import httpx

from tests.rig.postgres import Postgres

T = TypeVar("T")

ROOT = Path(__file__).resolve().parents[2]
DATABASES = ("sqlite", "postgresql")
_REFUSING = socket.socket()


@dataclass(frozen=True)
class Person:
    name: str
    session: str
    token: str

    @property
    def cookies(self) -> dict[str, str]:
        return {"review_inbox_session": self.session, "review_inbox_csrf": "b" * 32}

    @property
    def headers(self) -> dict[str, str]:
        return {"Authorization": f"Bearer {self.token}", "X-CSRFToken": "b" * 32}


class Running:
    def __init__(self, process: subprocess.Popen[bytes], log: Path) -> None:
        self.process, self.log = process, log

    @property
    def url(self) -> str:
        def printed() -> re.Match[str] | None:
            if self.process.poll() is not None:
                raise RuntimeError(self.log.read_text())
            return re.search(r"is at (http://\S+)/\n", self.log.read_text())

        return until(printed, "the server to listen")[1]

    def client(self, person: Person) -> httpx.Client:
        return httpx.Client(
            base_url=self.url,
            cookies=person.cookies,
            headers=person.headers,
            trust_env=False,
            timeout=600,
        )

    def megabytes(self, which: str = "VmRSS") -> float:
        """VmHWM is the peak. Linux only."""
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.split(f"{which}:")[1].split()[0]) / 1024


class Installation:
    def __init__(self, folder: Path, database_url: str = "") -> None:
        self.folder, self.started = folder, 0
        others = {k: v for k, v in os.environ.items() if not k.startswith("REVIEW_INBOX_")}
        self.environment = others | {
            "REVIEW_INBOX_DATA_DIR": str(folder / "data"),
            "REVIEW_INBOX_DATABASE_URL": database_url,
        }

    def seed(self, **sizes: object) -> dict[str, Person]:
        """See seeding.Sizes. Gives the people by name."""
        printed = self.python(
            "benchmarks.rig.seeding", json.dumps(sizes | {"url": _refusing_url()})
        )
        return {each["name"]: Person(**each) for each in json.loads(printed)}

    def python(self, module: str, *arguments: str) -> str:
        command = [sys.executable, "-m", module, *arguments]
        return subprocess.check_output(command, cwd=ROOT, env=self.environment, text=True)

    @contextmanager
    def run(self, *arguments: str) -> Iterator[Running]:
        self.started += 1
        log = self.folder / f"{arguments[0]}-{self.started}.log"
        with log.open("wb") as output:
            process = subprocess.Popen(
                [sys.executable, "-m", "inbox", *arguments],
                cwd=ROOT,
                env=self.environment,
                stdout=output,
                stderr=subprocess.STDOUT,
            )
        try:
            yield Running(process, log)
        finally:
            process.terminate()
            process.wait()


def _refusing_url() -> str:
    """An item's page asks its deployment for the thread, so this is a port of ours that refuses."""
    if not _REFUSING.getsockname()[1]:
        _REFUSING.bind(("127.0.0.1", 0))
    return f"http://127.0.0.1:{_REFUSING.getsockname()[1]}"


@contextmanager
def installation(database: str = "sqlite") -> Iterator[Installation]:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="benchmark-")))
        postgres = stack.enter_context(Postgres(durable=True)) if database != "sqlite" else None
        yield Installation(folder, postgres.url if postgres else "")


def until(
    condition: Callable[[], T | None], what: str, seconds: float = 300, every: float = 0.02
) -> T:
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Gave up waiting for {what}.")
        time.sleep(every)
    return result
