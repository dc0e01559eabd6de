"""A throwaway PostgreSQL on loopback.

`python -m tests.rig.postgres -- COMMAND...` runs a command against one.
"""

import os
import pwd
import secrets
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psycopg

from inbox.demo.server import free_port
from tests.rig.programs import find_postgres

URL_VARIABLE = "REVIEW_INBOX_TEST_DATABASE_URL"
START_SECONDS = 60
SETTINGS = {
    "listen_addresses": "127.0.0.1",
    "unix_socket_directories": "",
    "max_connections": "300",
}
HASTY = {"fsync": "off", "full_page_writes": "off"}


class Postgres:
    """As a context manager, a new running cluster. `url` stays the same across restarts."""

    def __init__(self, durable=False):
        self.settings = SETTINGS if durable else SETTINGS | HASTY
        self.programs = find_postgres()
        if self.programs is None:
            raise FileNotFoundError(
                "PostgreSQL is not installed. See docs/contributing/development.md."
            )
        self.port = free_port()
        self.password = secrets.token_hex(16)
        self.url = f"postgres://postgres:{self.password}@127.0.0.1:{self.port}/postgres"
        self.process = None

    def __enter__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="review-inbox-postgres-"))
        try:
            self._create()
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *exception):
        self.stop()
        shutil.rmtree(self.folder)

    def start(self):
        settings = [f"--{name}={value}" for name, value in self.settings.items()]
        self.process = self._launch("postgres", "-D", "data", "-p", str(self.port), *settings)
        deadline = time.monotonic() + START_SECONDS
        while self.process.poll() is None and time.monotonic() < deadline:
            with suppress(psycopg.OperationalError), psycopg.connect(self.url, connect_timeout=2):
                return
            time.sleep(0.05)
        raise self._failure("did not start")

    def stop(self):
        """Drop every connection and shut down, keeping the data."""
        if self.process:
            self.process.send_signal(signal.SIGINT)
            self.process.wait()
            self.process = None

    def restart(self):
        self.stop()
        self.start()

    def _create(self):
        (self.folder / "password").write_text(self.password)
        if account := unprivileged():
            for path in (self.folder, self.folder / "password"):
                os.chown(path, account["user"], account["group"])
        options = ["--username=postgres", "--pwfile=password", "--auth=scram-sha-256"]
        options += ["--encoding=UTF8", "--locale=C", "--no-sync"]
        if self._launch("initdb", *options, "data").wait():
            raise self._failure("could not make its data folder")

    def _launch(self, program, *arguments):
        with (self.folder / "log").open("ab") as log:
            return subprocess.Popen(
                [self.programs / program, *arguments],
                cwd=self.folder,
                env={"PATH": os.defpath, "LC_ALL": "C"},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                **unprivileged(),
            )

    def _failure(self, problem):
        return RuntimeError(f"PostgreSQL {problem}:\n{(self.folder / 'log').read_text()}")


def unprivileged():
    """Popen's options for dropping root, as which PostgreSQL and PgBouncer refuse to run."""
    if os.geteuid() != 0:
        return {}
    nobody = pwd.getpwnam("nobody")
    return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}


def main(arguments):
    command = arguments[1:] if arguments[:1] == ["--"] else arguments
    if not command:
        return "Name a command to run: python -m tests.rig.postgres -- COMMAND..."
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))
    try:
        with Postgres() as postgres:
            return subprocess.call(command, env={**os.environ, URL_VARIABLE: postgres.url})
    except FileNotFoundError as error:
        return str(error)
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
