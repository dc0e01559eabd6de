"""How long an admin's change takes over 10,000 open items, and how long other writers wait."""

import itertools
import subprocess
import sys
import time
from argparse import ArgumentParser
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial

import httpx

from benchmarks.rig.figures import report, timed
from benchmarks.rig.installation import DATABASES, ROOT, Installation, installation, until

INBOX = "/api/v1/inboxes/desk-0"
PROMPT = 3_000  # Milliseconds.
WATCHED = 15  # Seconds of the worker.
RULE = {
    "name": "Freight",
    "when": "payload[0].action_request.action == 'book_freight'",
    "choices": [{"id": "book", "label": "Book it", "reply": "'yes'", "tone": "yes"}],
}
POLICY = {"name": "Large", "when": "args.amount > 120", "approvals": 2}
VIEW = {"action": "pay_invoice", "headline": "Pay {supplier}"}
_NUMBERS = itertools.count()


class Bench:
    def __init__(self, site: Installation, api: httpx.Client, items: int) -> None:
        self.site, self.api, self.items = site, api, items

    def call(self, method: str, path: str, body: object = None) -> Callable[[], object]:
        return lambda: self.api.request(method, path, json=body).raise_for_status()

    def command(self, *arguments: str, given: str = "") -> str:
        return subprocess.run(
            [sys.executable, "-m", "inbox", *arguments],
            cwd=ROOT,
            env=self.site.environment,
            input=given,
            text=True,
            capture_output=True,
            check=True,
        ).stdout

    def measure(
        self, what: str, change: Callable[[], object], *, with_worker: bool = False
    ) -> None:
        """Another agent pushes all the while. Unless `with_worker`, no worker runs."""
        waits: list[float] = []
        with ExitStack() as stack, ThreadPoolExecutor(1) as pool:
            changing = pool.submit(timed, change)
            while not changing.done():
                waits.append(self._push())
            figure = f"{changing.result() / 1000:.2f} s"
            if with_worker and (at_first := self._left()):
                stack.enter_context(self.site.run("worker"))
                until(lambda: self._left() < at_first, "the worker to start", every=0.5)
                before, started = self._left(), time.monotonic()
                while self._left() and time.monotonic() - started < WATCHED:
                    waits += [self._push() for _ in range(10)]
                rate = (before - self._left()) / (time.monotonic() - started)
                figure += f", and then a worker does {rate:,.0f} items a second"
        report(
            f"{what}, {self.items:,} open items",
            f"{figure}; another writer took at most {max(waits, default=0):,.0f} ms",
            target=f"{PROMPT // 1000} s",
            met=max([changing.result(), *waits]) <= PROMPT,
        )

    def _push(self) -> float:
        body = {"key": str(next(_NUMBERS)), "payload": "Go on?"}
        started = time.perf_counter()
        while (reply := self.api.post("/api/v1/inboxes/other/items", json=body)).status_code == 503:
            time.sleep(0.2)
        reply.raise_for_status()
        waited = (time.perf_counter() - started) * 1000
        time.sleep(0.2)
        return waited

    def _left(self) -> int:
        reply = self.api.get("/api/v1/changes")
        if reply.status_code == 404:  # An earlier release leaves nothing to a worker.
            return 0
        return sum(each["left"] for each in reply.raise_for_status().json()["changes"])


def _rule(bench: Bench) -> None:
    bench.measure(
        "Saving a rule for a fifth", bench.call("POST", f"{INBOX}/rules", RULE), with_worker=True
    )


def _settings(bench: Bench) -> None:
    for what, method, path, body in (
        ("Saving a policy", "POST", "/policies", POLICY),
        ("Saving a headline", "PUT", "/actions", {"actions": [VIEW]}),
        ("Choosing badges", "PATCH", "/workflow", {"badges": ["region"]}),
        ("Masking emails", "PATCH", "/personal-data", {"mask": ["email"]}),
    ):
        bench.measure(what, bench.call(method, INBOX + path, body))


def _moving(bench: Bench) -> None:
    url = bench.api.get(INBOX).json()["url"]
    bench.call("POST", "/api/v1/inboxes", {"slug": "wider", "url": url})()
    bench.measure("A dry run of removing an inbox", bench.call("DELETE", f"{INBOX}?dry_run=true"))
    bench.measure("Moving the items to another inbox", bench.call("DELETE", INBOX))


def _file(bench: Bench) -> None:
    rules = "".join(
        f'[[inboxes.desk-0.rules]]\nname = "Rule {n}"\nwhen = "payload == {n}"\n'
        """choices = [{ id = "go", label = "Go", reply = "'go'" }]\n"""
        for n in range(10)
    )
    url = bench.api.get(INBOX).json()["url"]
    apply = partial(
        bench.command, "config", "apply", "-", given=f'[inboxes.desk-0]\nurl = "{url}"\n{rules}'
    )
    bench.measure("`config apply --dry-run`, with its start", partial(apply, "--dry-run"))
    bench.measure("`config apply` of 10 rules, with its start", apply)


def _removing(bench: Bench) -> None:
    bench.measure("Removing an inbox", bench.call("DELETE", INBOX), with_worker=True)


CASES = {each.__name__[1:]: each for each in (_rule, _settings, _moving, _file, _removing)}


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--database", choices=DATABASES, default="sqlite")
    parser.add_argument("--items", type=int, default=10_000)
    parser.add_argument("--only", choices=CASES, action="append")
    given = parser.parse_args()
    for name in given.only or CASES:
        with installation(given.database) as site:
            admin = site.seed(inboxes=1, open_items=given.items)["admin"]
            with site.run("serve", "--port=0", "--no-worker") as web, web.client(admin) as api:
                bench = Bench(site, api, given.items)
                bench.call("POST", "/api/v1/inboxes", {"slug": "other", "kind": "push"})()
                CASES[name](bench)
