"""Sends generated and damaged input to the API and the parsers. Exits 1 on any fault."""

import os
import sqlite3
import subprocess
import sys
import tempfile
from argparse import ArgumentParser
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from benchmarks.rig.installation import DATABASES, ROOT, Installation
from reviewqueue.lib.jsontext import MAX_BYTES
from tests.fuzz.calls import Caller
from tests.rig.postgres import URL_VARIABLE, Postgres

ROLES = {"admin": "admin", "reviewer": "reviewer-0", "agent": "reviewer-1"}


def main() -> int:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--scale", type=int, default=50, help="inputs for each call of the API")
    parser.add_argument("--only", choices=("api", "parsers"))
    parser.add_argument("--database", choices=DATABASES)
    given = parser.parse_args()
    passed = []
    for database in [given.database] if given.database else DATABASES:
        print(f"On {database}, from seed {given.seed}:", flush=True)
        for name, fuzz in (("api", _api), ("parsers", _parsers)):
            if given.only in (None, name):
                with ExitStack() as stack:
                    postgres = None if database == "sqlite" else stack.enter_context(Postgres())
                    passed.append(fuzz(postgres, given.seed, given.scale))
    return 0 if all(passed) else 1


def _api(postgres: Postgres | None, seed: int, scale: int) -> bool:
    with tempfile.TemporaryDirectory(prefix="fuzzing-") as folder:
        installed = Installation(Path(folder), postgres.url if postgres else "")
        seeded = installed.seed(reviewers=2)
        people = {role: (name, seeded[name].token) for role, name in ROLES.items()}
        with installed.run("serve", "--no-worker", "--port", "0") as server:
            caller = Caller(server.url, people, seed)
            # Reading comes last, when there is most to read, and removing just before it.
            order = ("POST", "PUT", "PATCH", "DELETE", "GET")
            for label in sorted(caller.operations, key=lambda each: order.index(each.split()[0])):
                known = len(caller.faults)
                caller.fuzz(label, scale)
                caller.sweep(label)
                print(label, dict(sorted(Counter(caller.statuses[label]).items())), flush=True)
                for fault in list(caller.faults.values())[known:]:
                    print(f"FAULT {fault}", flush=True)
            add = caller.operations["POST /api/v1/groups"]
            caller.check(add.Case(body={"name": "a" * MAX_BYTES}), "admin", expected=413)
            log = server.log.read_text()
            with _database_away(installed, postgres):
                caller.check(add.Case(body={"name": "a", "members": []}), "admin", expected=503)
    statuses = Counter(status for each in caller.statuses.values() for status in each)
    print(f"{statuses.total()} calls, by status: {dict(sorted(statuses.items()))}")
    logged = " ERROR " in log
    print(*caller.faults.values(), log[-20_000:] if logged else "", sep="\n\n", flush=True)
    return not caller.faults and not logged


@contextmanager
def _database_away(installed: Installation, postgres: Postgres | None) -> Iterator[None]:
    if postgres:
        postgres.stop()
        yield
        return
    [file] = (installed.folder / "data").glob("*.sqlite3")
    with closing(sqlite3.connect(file)) as holder:
        holder.execute("BEGIN IMMEDIATE")
        yield


def _parsers(postgres: Postgres | None, seed: int, scale: int) -> bool:
    environment = os.environ | {
        "REVIEW_INBOX_TEST_FUZZ_SEED": str(seed),
        "REVIEW_INBOX_TEST_FUZZ_SCALE": str(scale),
        URL_VARIABLE: postgres.url if postgres else "",
    }
    tests = ["tests/fuzz/test_pages.py", *([] if postgres else ["tests/fuzz/test_parsers.py"])]
    command = [sys.executable, "-m", "pytest", "-q", "--show-capture=no", *tests]
    return subprocess.call(command, cwd=ROOT, env=environment) == 0


if __name__ == "__main__":
    sys.exit(main())
