"""An inbox of 2,000 paused threads: its first sync, listing it, and what it costs when quiet."""

import time

import httpx

from benchmarks.rig import agents
from benchmarks.rig.figures import median, report, timed
from benchmarks.rig.installation import installation, until
from reviewqueue.lib.jsontext import JsonObject
from tests.faults.proxy import Proxy, relay
from tests.rig.deployment import Agent

THREADS = 2000
WATCHED_SECONDS = 60
UNWATCHED_SECONDS = 100
FORGOTTEN_SECONDS = 50  # After this long without a page, nobody counts as watching.


def main() -> None:
    with agents.deployment() as server, installation() as site:
        admin, agent = site.seed()["admin"], server.assistant("ask")
        pausing = timed(lambda: agents.pause([agent], THREADS)) / 1000
        with site.run("serve", "--port=0") as web, web.client(admin) as api:
            _first_sync(api, agent, pausing)
            _listing(api, agent)
        with installation() as quiet, Proxy(agent.url) as proxy:
            admin = quiet.seed()["admin"]
            with quiet.run("serve", "--port=0") as web, web.client(admin) as api:
                agents.register(api, "desk", agent, proxy.url)
                until(lambda: _is_synced(api), "the first sync", every=1)
                _when_quiet(api, proxy)


def _first_sync(api: httpx.Client, agent: Agent, pausing: float) -> None:
    agents.open_count(api)  # The first page loads the templates.
    started = time.monotonic()
    agents.register(api, "desk", agent)
    until(lambda: agents.open_count(api), "the first item", every=0.1)
    first = time.monotonic() - started
    until(lambda: _shows_progress(api) or _is_synced(api), "its progress", every=0.1)
    shows_progress = _shows_progress(api)
    until(lambda: agents.open_count(api) == THREADS, "the first sync", every=0.5)
    whole = time.monotonic() - started
    report(
        f"First sync of {THREADS:,} paused threads",
        f"{whole:.0f} s; first items after {first:.1f} s",
        target="First items in 2 s",
        met=first <= 2 and shows_progress,
        baseline=f"Pausing them: {pausing:.0f} s",
    )
    until(lambda: _is_synced(api), "the sync to end", every=0.5)


def _listing(api: httpx.Client, agent: Agent) -> None:
    """With the same client, so that neither side pays for the SDK."""
    search: JsonObject = {"status": "interrupted", "limit": 50}
    ours, theirs = [], []
    with httpx.Client(base_url=agent.url, trust_env=False) as deployment:
        for _ in range(100):
            ours.append(
                timed(lambda: api.get("/api/v1/items?status=open&limit=50").json()["items"][49])
            )
            theirs.append(timed(lambda: deployment.post("/threads/search", json=search).json()[49]))
    report(
        "`GET /api/v1/items`, 50 rows",
        f"median {median(ours):.0f} ms",
        target="None",
        met=None,
        baseline=f"`threads.search` for 50: {median(theirs):.0f} ms",
    )


def _when_quiet(api: httpx.Client, proxy: Proxy) -> None:
    requests: list[object] = []
    proxy.choose = lambda exchange: requests.append(exchange) or relay
    for _ in range(WATCHED_SECONDS // 5):
        agents.open_count(api)
        time.sleep(5)
    watched = len(requests) / WATCHED_SECONDS
    time.sleep(FORGOTTEN_SECONDS)
    requests.clear()
    time.sleep(UNWATCHED_SECONDS)
    unwatched = len(requests) / UNWATCHED_SECONDS
    report(
        f"Requests for a quiet inbox of {THREADS:,} items",
        f"{watched:.2f} a second; {unwatched:.2f} when nobody watches",
        target="3; about 0.1",
        met=watched <= 3 and unwatched <= 0.2,
    )


def _shows_progress(api: httpx.Client) -> bool:
    return f"of {THREADS:,} threads read" in api.get("/refresh/?inbox=all&size=10").text


def _is_synced(api: httpx.Client) -> bool:
    return "is syncing" not in api.get("/refresh/?inbox=all&size=10").text
