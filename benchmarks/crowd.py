"""200 connected reviewers deciding in 50 inboxes, on PostgreSQL. Everything shares this machine."""

import asyncio
import itertools
import random
import re
import ssl
import time
from argparse import ArgumentParser
from collections import Counter
from contextlib import ExitStack, suppress
from typing import Any

import httpx

from benchmarks.rig import agents
from benchmarks.rig.figures import p95, report
from benchmarks.rig.installation import Person, installation, until
from benchmarks.rig.payloads import question

REVIEWERS = 200
INBOXES = 50
RATES = (10, 20, 50)
SECONDS = 15
WEB_PROCESSES = 2
REFRESH = "/refresh/?inbox=all"
KINDS = ("langgraph", "push")


class Crowd:
    def __init__(self, kind: str, api: httpx.Client) -> None:
        self.kind, self.api = kind, api
        self.pages: list[float] = []
        self.bare: list[float] = []
        self.errors = Counter[str]()
        self.decided, self.last_decided_at = 0, 0.0
        self.deciding: list[float] = []
        self.refused = 0

    async def ask(self, client: httpx.AsyncClient, path: str, form: Any = None) -> bool:
        started = time.perf_counter()
        try:
            reply = await client.request("POST" if form else "GET", path, data=form)
            if reply.status_code == 503 and path == REFRESH:
                self.refused += 1  # Not among the pages, whose time it would flatter.
                return False
            reply.raise_for_status()
        except httpx.HTTPError as error:
            self.errors[str(error)[:40] or type(error).__name__] += 1
            return False
        samples = self.bare if path == "/healthz" else self.pages
        samples.append((time.perf_counter() - started) * 1000)
        self.deciding += samples[-1:] if form else []
        return True

    def undelivered(self) -> str:
        """As the sidebar counts them. Those of the last 3 s are waiting out their undo."""
        page = self.api.get("/?inbox=all&size=10").raise_for_status().text
        found = re.search(r'id="view-sending".*<small>(\d+)', page)
        return found[1] if found else "0"

    async def watch(self, client: httpx.AsyncClient) -> None:
        """Asks for the list as static/js/live.js does, and in full after 15 s with no change."""
        changed = asyncio.Event()

        async def listen() -> None:
            while True:
                async with client.stream("GET", "/stream/") as stream:
                    async for line in stream.raise_for_status().aiter_lines():
                        if line == "data: change":
                            changed.set()

        async def refresh() -> None:
            failing_since = None
            while True:
                with suppress(TimeoutError):
                    await asyncio.wait_for(changed.wait(), 15)
                changed.clear()
                started = time.monotonic()
                if not await self.ask(client, REFRESH):
                    changed.set()
                    failing_since = failing_since or time.monotonic()
                    backoff = min(15, 3 + time.monotonic() - failing_since)
                    await asyncio.sleep(backoff * random.uniform(0.5, 1.5))
                    continue
                failing_since = None
                await asyncio.sleep(min(3, 0.15 + 2 * (time.monotonic() - started)))

        await asyncio.sleep(random.uniform(0, 10))
        await asyncio.gather(listen(), refresh())

    async def decide(self, client: httpx.AsyncClient, item: dict[str, Any]) -> None:
        form = {"version": item["version"], "p0-drawn": "", "send": "0"}
        recorded = await self.ask(client, f"/items/{item['id']}/answer/?inbox=all", form)
        self.decided += recorded
        self.last_decided_at = time.monotonic()

    async def run(self, urls: list[str], people: list[Person], items: list[dict[str, Any]]) -> None:
        unused = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        clients = [
            httpx.AsyncClient(
                base_url=urls[n % len(urls)],
                cookies=person.cookies,
                headers=person.headers | {"HX-Request": "true"},
                verify=unused,
                trust_env=False,
                follow_redirects=True,
                limits=httpx.Limits(keepalive_expiry=1),
                timeout=60,
            )
            for n, person in enumerate(people)
        ]
        watching = [asyncio.create_task(self.watch(client)) for client in clients]
        await asyncio.sleep(15)
        for rate in RATES:
            await self.decide_at(rate, clients, [items.pop(0) for _ in range(rate * SECONDS)])
        assert all(task.cancel() for task in watching), "A stream ended in an error."
        await asyncio.gather(*watching, *(c.aclose() for c in clients), return_exceptions=True)

    async def decide_at(
        self, rate: int, clients: list[httpx.AsyncClient], items: list[dict[str, Any]]
    ) -> None:
        """Decisions start on time, however long earlier ones take."""
        self.pages, self.bare, self.deciding, self.decided, self.refused = [], [], [], 0, 0
        started, turns = time.monotonic(), Counter[int]()
        async with asyncio.TaskGroup() as group:
            for number, item in enumerate(items):
                await asyncio.sleep(max(0, started + number / rate - time.monotonic()))
                inbox = int(item["inbox"].removeprefix("desk-"))
                turns[inbox] += 1
                client = clients[(inbox + INBOXES * turns[inbox]) % REVIEWERS]
                group.create_task(self.decide(client, item))
                if number % 5 == 0:
                    group.create_task(self.ask(client, "/healthz"))
        reached, errors = self.decided / (self.last_decided_at - started), self.errors.total()
        report(
            f"{REVIEWERS} reviewers, {INBOXES} {self.kind} inboxes, offered {rate} a second",
            f"{reached:.0f} decisions a second, {errors} errors{dict(self.errors) or ''}, "
            f"pages p95 {p95(self.pages):.0f} ms, decisions p95 {p95(self.deciding):.0f} ms, "
            f"{len(self.pages) - len(self.deciding)} refreshes drawn and {self.refused} refused, "
            f"{self.undelivered()} answers not yet delivered",
            target=f"{RATES[-1]} a second, no errors, p95 200 ms",
            met=round(reached) >= rate and not errors and p95(self.pages) <= 200
            if rate == RATES[-1]
            else None,
            baseline=f"A bare view meanwhile: p95 {p95(self.bare):.0f} ms",
        )


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--kind", choices=KINDS, help="of the inboxes; default: each in turn")
    chosen = parser.parse_args().kind
    for kind in [chosen] if chosen else KINDS:
        _measure(kind)


def _measure(kind: str) -> None:
    with ExitStack() as stack:
        site = stack.enter_context(installation("postgresql"))
        people = site.seed(reviewers=REVIEWERS)
        admin, each = people.pop("admin"), sum(RATES) * SECONDS // INBOXES + 7
        serve = ("serve", "--no-worker", "--port=0")
        webs = [stack.enter_context(site.run(*serve)) for _ in range(WEB_PROCESSES)]
        stack.enter_context(site.run("worker"))
        api = stack.enter_context(webs[0].client(admin))
        if kind == "push":
            _push(api, each)
        else:
            server = stack.enter_context(agents.deployment())
            assistants = [server.assistant("ask") for _ in range(INBOXES)]
            agents.pause(assistants, each)
            for number, agent in enumerate(assistants):
                agents.register(api, f"desk-{number}", agent)
        for number, step in itertools.product(range(REVIEWERS), (0, 1)):
            member = f"/api/v1/inboxes/desk-{(number + step) % INBOXES}/members/reviewer-{number}"
            api.put(member, json={"role": "reviewer"}).raise_for_status()
        until(lambda: agents.open_count(api) == each * INBOXES, "the items", 900, every=2)
        queues = [agents.listed(api, inbox=f"desk-{number}") for number in range(INBOXES)]
        items = [item for turn in zip(*queues, strict=True) for item in turn]
        asyncio.run(Crowd(kind, api).run([web.url for web in webs], list(people.values()), items))


def _push(api: httpx.Client, each: int) -> None:
    for number in range(INBOXES):
        api.post("/api/v1/inboxes", json={"slug": f"desk-{number}", "kind": "push"})
    for number in range(each * INBOXES):
        body = {"key": str(number), "payload": question(number)}
        api.post(f"/api/v1/inboxes/desk-{number % INBOXES}/items", json=body).raise_for_status()
