"""A real LangGraph server with paused threads, and an inbox that covers them."""

import re
import tempfile
import uuid
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import httpx

from benchmarks.rig.installation import until
from benchmarks.rig.payloads import question
from tests.rig.deployment import Agent, Deployment, start_deployment

ACCEPT = {"answers": [{"choice": "accept"}]}


@contextmanager
def deployment() -> Iterator[Deployment]:
    """Unlike the tests' server, it looks for new runs every half second, as it comes."""
    with (
        tempfile.TemporaryDirectory(prefix="benchmark-") as folder,
        start_deployment(Path(folder), hurried=False) as url,
    ):
        yield Deployment(url)


def start(agent: Agent, number: int, **options: Any) -> str:
    """Starts a run that will pause, and gives its thread."""
    thread, given = str(uuid.uuid4()), {"payload": question(number)}
    agent.client.runs.create(thread, agent.id, input=given, if_not_exists="create", **options)
    return thread


def pause(agents: list[Agent], each: int) -> list[str]:
    def paused() -> int:
        ours = ({"assistant_id": agent.id} for agent in agents)
        return sum(agents[0].client.threads.count(status="interrupted", metadata=m) for m in ours)

    wanted = paused() + each * len(agents)
    with ThreadPoolExecutor(4) as pool:
        numbers = range(each * len(agents))
        threads = list(pool.map(lambda n: start(agents[n % len(agents)], n), numbers))
    until(lambda: paused() >= wanted, "the threads to pause", every=0.25 + len(agents) / 20)
    return threads


def register(api: httpx.Client, slug: str, agent: Agent, url: str = "") -> None:
    body = {"slug": slug, "url": url or agent.url, "graph": agent.id}
    api.post("/api/v1/inboxes", json=body).raise_for_status()


def listed(api: httpx.Client, **filters: str) -> list[dict[str, Any]]:
    items: list[dict[str, Any]] = []
    cursor = ""
    while cursor is not None:
        reply = api.get("/api/v1/items", params={"limit": 200, "cursor": cursor} | filters)
        items, cursor = (
            items + reply.raise_for_status().json()["items"],
            reply.json()["next_cursor"],
        )
    return items


def open_count(api: httpx.Client) -> int:
    """As the queue's title gives it."""
    found = re.search(r"<title>\((\d+)\)", api.get("/refresh/?inbox=all&size=10").text)
    return int(found[1]) if found else 0
