"""Large pushes, many at once, and an agent in a loop. Linux only.

bin/bench pushes [round-trip] [flood] [stalled] [reading] [loop]
"""

import json
import resource
import socket
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx

from benchmarks.rig.figures import p95, report, timed
from benchmarks.rig.installation import Running, installation

MB = 1024 * 1024
MEMORY_CAP = 2048 * MB
ITEMS = "/api/v1/inboxes/pushed/items"
JSON = {"Content-Type": "application/json"}


@dataclass
class Site:
    server: Running
    admin: httpx.Client
    agent: httpx.Client

    def push(self, key: str, payload: bytes = b'"Go on? (yes/no)"') -> httpx.Response:
        body = b'{"key":"%s","payload":%s}' % (key.encode(), payload)
        return self.agent.post(ITEMS, content=body, headers=JSON)

    def cpu_seconds(self) -> float:
        fields = Path(f"/proc/{self.server.process.pid}/stat").read_text().split()
        return (int(fields[13]) + int(fields[14])) / 100

    @property
    def peak(self) -> float:
        return self.server.megabytes("VmHWM")


@contextmanager
def site() -> Iterator[Site]:
    with installation() as installed, ExitStack() as stack:
        people = installed.seed()
        installed.python("inbox", "inbox", "add", "pushed", "--kind", "push")
        token = installed.python("inbox", "inbox", "token", "pushed", "agent").strip()
        server = stack.enter_context(installed.run("serve", "--port", "0"))
        admin = stack.enter_context(server.client(people["admin"]))
        agent = httpx.Client(
            base_url=server.url,
            headers={"Authorization": f"Bearer {token}"},
            trust_env=False,
            timeout=600,
        )
        admin.get("/").raise_for_status()
        resource.prlimit(server.process.pid, resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
        yield Site(server, admin, stack.enter_context(agent))


def small_objects(megabytes: float, first: int = 0) -> bytes:
    """An action to accept. No two rows are alike, here or for another `first`."""
    rows = [{"id": first * MB + n, "a": "b"} for n in range(int(megabytes * MB) // 23)]
    allowed = {f"allow_{each}": True for each in ("accept", "edit", "respond", "ignore")}
    payload = {"action_request": {"action": "load", "args": {"rows": rows}}, "config": allowed}
    return json.dumps(payload, separators=(",", ":")).encode()


@contextmanager
def small_requests(here: Site) -> Iterator[list[float]]:
    """Meanwhile, one person opens the queue and an agent pushes. Gives milliseconds for each."""
    times: list[float] = []
    done = threading.Event()

    def visit() -> None:
        while not done.wait(0.1):
            for work in (lambda: here.admin.get("/"), lambda: here.push(f"small-{len(times)}")):
                started, reply = time.perf_counter(), work()
                spent = (time.perf_counter() - started) * 1000
                times.append(spent if reply.is_success else float("inf"))

    with ThreadPoolExecutor(1) as pool:
        visiting = pool.submit(visit)
        try:
            yield times
        finally:
            done.set()
        visiting.result()


def insisting(request: Callable[[], httpx.Response], seen: list[str]) -> None:
    """Again only where the reply says when."""
    while True:
        try:
            reply = request()
        except httpx.TransportError:
            return seen.append("dropped")
        wait = reply.headers.get("Retry-After")
        seen.append(f"{reply.status_code}{' with Retry-After' if wait else ''}")
        if not wait:
            return None
        time.sleep(int(wait))


def _counted(seen: list[str]) -> str:
    return ", ".join(f"{status}: {count}" for status, count in sorted(Counter(seen).items()))


def round_trip() -> None:
    payload = small_objects(8)
    for masked in (False, True):
        with site() as here:
            if masked:
                kinds = {"mask": ["email", "phone", "card", "iban"]}
                path = "/api/v1/inboxes/pushed/personal-data"
                here.admin.patch(path, json=kinds).raise_for_status()
            started, cpu = time.monotonic(), here.cpu_seconds()
            item = here.push("large", payload).raise_for_status().json()["id"]
            here.admin.get(f"/items/{item}/").raise_for_status()
            accept = {"answers": [{"choice": "accept"}]}
            here.admin.post(f"/api/v1/items/{item}/decision", json=accept).raise_for_status()
            answer = here.agent.get(f"{ITEMS}/{item}/answer?wait=30").json()
            seconds, cpu = time.monotonic() - started, here.cpu_seconds() - cpu
            assert answer["resume"][0]["args"] == json.loads(payload)["action_request"]
            report(
                f"8 MB of small objects: pushed, opened, answered{', masked' if masked else ''}",
                f"{here.peak:,.0f} MB, {seconds:.1f} s, {cpu:.1f} s of CPU",
                met=here.peak <= 500 and seconds <= 10,
                target="500 MB and 10 s",
            )


def flood() -> None:
    payloads, seen = [small_objects(7.5, first) for first in range(20)], list[str]()
    with site() as here:

        def push(number: int) -> None:
            insisting(lambda: here.push(f"large-{number}", payloads[number]), seen)

        with small_requests(here) as times, ThreadPoolExecutor(20) as pool:
            seconds = timed(lambda: list(pool.map(push, range(20)))) / 1000
        report(
            "20 pushes of 7.5 MB at once, with 2 GB of memory",
            f"{_counted(seen)}; {here.peak:,.0f} MB, {seconds:.0f} s",
            met=set(seen) <= {"201", "503 with Retry-After"},
            target="Each is stored, at once or after `Retry-After`",
        )
        _report_small("Pages and small pushes meanwhile", times)


def _report_small(work: str, times: list[float]) -> None:
    served = [each for each in times if each != float("inf")]
    slowest = f"p95 {p95(served):,.0f} ms, slowest {max(served):,.0f} ms" if served[1:] else "-"
    figure = f"{len(served)} of {len(times)} served, {slowest}"
    report(work, figure, met=served == times, target="None fails")


def stalled() -> None:
    with site() as here, ExitStack() as stack:
        url = here.agent.base_url
        head = f"POST {ITEMS} HTTP/1.1\r\nHost: {url.host}\r\nContent-Length: {7 * MB}\r\n\r\n"
        for _ in range(50):
            upload = stack.enter_context(socket.create_connection((url.host, url.port or 80)))
            upload.sendall(head.encode() + b" " * 1000)
        page = timed(lambda: here.admin.get("/").raise_for_status())
        text = json.dumps("x" * 2 * MB).encode()
        large = timed(lambda: here.push("large", text).raise_for_status())
        figure = f"a page in {page:,.0f} ms, a push of 2 MB in {large:,.0f} ms"
        report("Just after 50 uploads have stalled", figure, met=None, target="")


def reading() -> None:
    seen: list[str] = []
    with site() as here:
        ids = [here.push(f"large-{n}", small_objects(7.5, n)).json()["id"] for n in range(8)]
        paths = [f"/items/{pk}/" for pk in ids] + ["/api/v1/items?inbox=pushed"] * 2

        def read(path: str) -> None:
            insisting(lambda: here.admin.get(path), seen)

        with ThreadPoolExecutor(len(paths)) as pool:
            list(pool.map(read, paths))
        report(
            "8 items of 7.5 MB opened at once, and listed twice",
            f"{_counted(seen)}; {here.peak:,.0f} MB",
            met=set(seen) <= {"200", "503 with Retry-After"},
            target="Each is served, at once or after `Retry-After`",
        )


def loop() -> None:
    """With lowered limits, since the usual ones take minutes to reach."""
    with site() as here:
        cpu = here.cpu_seconds()
        for number in range(500):
            here.push(f"usual-{number}").raise_for_status()
        each = (here.cpu_seconds() - cpu) / 500 * 1000
        report("A small push", f"{each:.1f} ms of CPU", met=None, target="")
        for limit, most in (("max_open_items", 550), ("pushes_per_hour", 600)):
            limits = {"max_open_items": 10_000, "pushes_per_hour": 10_000} | {limit: most}
            here.admin.patch("/api/v1/inboxes/pushed", json=limits)
            seen = [str(here.push(f"{limit}-{n}").status_code) for n in range(200)]
            repeat = here.push("usual-0").status_code
            told = bool(here.admin.get("/api/v1/inboxes/pushed").json().get("limit_notices"))
            report(
                f"200 more in a loop, 50 below `{limit}`",
                f"{_counted(seen)}; a repeat gets {repeat}; admins {'are' if told else 'not'} told",
                met=(seen, repeat, told) == (["201"] * 50 + ["429"] * 150, 200, True),
                target="429 past the limit, and a notice",
            )


PARTS = {
    "round-trip": round_trip,
    "flood": flood,
    "stalled": stalled,
    "reading": reading,
    "loop": loop,
}


def main() -> None:
    for name in sys.argv[1:] or PARTS:
        PARTS[name]()
