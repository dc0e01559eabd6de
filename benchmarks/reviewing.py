"""What a reviewer waits for, in Chromium, with a real deployment and the worker running."""

import random
import re
import time
from datetime import datetime

import httpx
from playwright.sync_api import Browser, Page

from benchmarks.rig import agents
from benchmarks.rig.browsing import first_paint, new_page, painted_at
from benchmarks.rig.figures import median, p95, report, timed
from benchmarks.rig.installation import Person, installation, until
from tests.rig.browser import chromium
from tests.rig.deployment import Agent

OPEN_ITEMS = 200
SAMPLES = 30
RESUME = {"resume": [{"type": "accept", "args": None}]}


def main() -> None:
    with agents.deployment() as server, installation() as site, chromium() as browser:
        admin, agent = site.seed()["admin"], server.assistant("ask")
        agents.pause([agent], OPEN_ITEMS)
        with site.run("serve", "--port=0") as web, web.client(admin) as api:
            agents.register(api, "desk", agent)
            until(lambda: agents.open_count(api) == OPEN_ITEMS, "the first sync", every=0.5)
            _first_row(browser, web.url, admin, agents.listed(api)[0]["id"])
            with new_page(browser, web.url, admin) as page:
                _next_item(page, api, server.assistant("ask"))
                _run_created(api, agent, server.assistant("ask"))
                page.goto("/?inbox=desk&sort=newest")
                hook = re.findall(r"http://\S+/hooks/[^<]+", api.get("/inboxes/desk/").text)[0]
                _arrival(page, api, agent, "by polling", 2000)
                _arrival(page, api, agent, "by webhook", 500, webhook=hook)


def _first_row(browser: Browser, url: str, person: Person, first: int) -> None:
    ours, bare = [], []
    for _ in range(15):
        for path, samples in (("/?inbox=all", ours), ("/healthz", bare)):
            with new_page(browser, url, person) as page:
                page.wait_for_timeout(300)  # The new page's process is still starting.
                page.goto(path)
                row = painted_at(page, f"row-{first}") if samples is ours else 0
                samples.append(max(row, first_paint(page)))
    report(
        f"Navigation to first row, {OPEN_ITEMS} open items, cold cache",
        f"median {median(ours):.0f} ms",
        target="200 ms",
        met=median(ours) <= 200,
        baseline=f"A bare view's first paint: {median(bare):.0f} ms",
    )


def _next_item(page: Page, api: httpx.Client, other: Agent) -> None:
    """Earlier decisions are being delivered meanwhile, as they would be."""
    ids = [item["id"] for item in agents.listed(api)][: SAMPLES + 1]
    page.goto(f"/items/{ids[0]}/?inbox=all")
    samples = []
    for following in ids[1:]:
        page.wait_for_timeout(random.uniform(700, 1100))
        page.keyboard.press("a")
        page.wait_for_timeout(200)
        samples.append(painted_at(page, f"item-{following}") - page.evaluate("pressedAt"))
    waits = []
    for thread in agents.pause([other], 10):
        time.sleep(random.uniform(0, 0.5))
        waits.append(timed(lambda t=thread: other.client.runs.wait(t, other.id, command=RESUME)))
    ours, theirs = median(samples), median(waits)
    report(
        "Key press to a usable next item",
        f"median {ours:.0f} ms, p95 {p95(samples):.0f} ms",
        target="50 ms",
        met=ours <= 50,
        baseline=f"Resuming and waiting for the run: {theirs:.0f} ms",
    )


def _run_created(api: httpx.Client, agent: Agent, other: Agent) -> None:
    """From before the request, since a decision by the API has no hold."""
    until(lambda: not agents.listed(api, status="decided"), "earlier deliveries", every=0.5)
    samples = []
    for item in agents.listed(api, status="open")[:SAMPLES]:
        time.sleep(random.uniform(0.3, 0.6))
        before = time.time()
        api.post(f"/api/v1/items/{item['id']}/decision", json=agents.ACCEPT).raise_for_status()
        time.sleep(0.3)
        runs = until(lambda i=item: agent.runs(i["thread_id"])[:-1], "the run")
        samples.append((_seconds(runs[0]["created_at"]) - before) * 1000)
    bare = [
        timed(lambda t=thread: other.client.runs.create(t, other.id, command=RESUME))
        for thread in agents.pause([other], SAMPLES)
    ]
    report(
        "Decision to run created",
        f"p95 {p95(samples):.0f} ms",
        target="p95 200 ms",
        met=p95(samples) <= 200,
        baseline=f"One `runs.create`: p95 {p95(bare):.0f} ms",
    )


def _arrival(
    page: Page, api: httpx.Client, agent: Agent, how: str, target: int, **options: str
) -> None:
    origin, samples, reads = page.evaluate("performance.timeOrigin"), [], []
    for number in range(SAMPLES):
        time.sleep(random.uniform(0, 1))
        rows = page.evaluate("painted.size")
        thread = agents.start(agent, 10_000 + number, **options)
        while page.evaluate("painted.size") == rows:
            page.wait_for_timeout(200)
        [item] = agents.listed(api, thread_id=thread)
        paused = _seconds(agent.client.threads.get(thread)["updated_at"]) * 1000
        samples.append(origin + painted_at(page, f"row-{item['id']}") - paused)
        reads.append(timed(lambda t=thread: agent.state(t)))
    report(
        f"A thread pauses, to its row on screen, {how}",
        f"p95 {p95(samples):.0f} ms",
        target=f"p95 {target} ms",
        met=p95(samples) <= target,
        baseline=f"Reading the thread's state: p95 {p95(reads):.0f} ms",
    )


def _seconds(moment: str) -> float:
    return datetime.fromisoformat(moment).timestamp()
