"""What a costly condition adds to a question, and how long other requests wait meanwhile."""

import itertools
import os
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httpx

from benchmarks.rig.figures import median, report, timed
from benchmarks.rig.installation import Running, installation

FILTER = "args.rows.filter(r, r.kg > 100).size() > 0"
NESTED = "args.rows.exists(a, args.rows.exists(b, a.kg + b.kg < 0))"
READING_PAYLOAD = (
    "size(payload.action_requests) > 10",
    "payload.action_requests.filter(r, r.name == action).size() > 10",
)
CALLS = 1_000
SAMPLES = 3
LONG = 5_000  # Milliseconds. What takes longer is measured once.
_NUMBERS = itertools.count()


@dataclass(frozen=True)
class Cost:
    """Of one push, in milliseconds."""

    processor: float
    wall: float
    slowest_health: float
    applied: bool

    def __str__(self) -> str:
        return (
            f"{self.processor:,.0f} ms of processor, {self.wall:,.0f} ms in all, "
            f"`/healthz` at most {self.slowest_health:,.0f} ms"
        )


def main() -> None:
    with installation() as site:
        admin = site.seed()["admin"]
        with site.run("serve", "--port=0") as web, web.client(admin) as api:
            _cost(web, api, FILTER, _rows(200))  # The first push loads code.
            _filtering(web, api)
            _past_the_budget(web, api)
            _reading_the_payload(web, api)


def _filtering(web: Running, api: httpx.Client) -> None:
    for rows in (3_000, 6_000):
        bare, cost = (_cost(web, api, when, _rows(rows)) for when in (None, FILTER))
        report(
            f"A filter over {rows:,} rows",
            f"{cost}; {(cost.processor - bare.processor) / rows * 1000:,.0f} µs more for each row",
            target="Linear: 3 times the baseline at any size",
            met=cost.applied and cost.processor <= 3 * bare.processor,
            baseline=f"No policy: {bare}",
        )


def _past_the_budget(web: Running, api: httpx.Client) -> None:
    bare, cost = (_cost(web, api, when, _rows(3_000)) for when in (None, NESTED))
    report(
        "A condition on every pair of 3,000 rows",
        f"{cost}; the policy {'applies' if cost.applied else 'does not apply'}",
        target="It is stopped, and the policy applies",
        met=cost.applied,
        baseline=f"No policy: {bare}",
    )


def _reading_the_payload(web: Running, api: httpx.Client) -> None:
    payload = _calls([{"to": f"Depot {n}", "amount": n} for n in range(CALLS)])
    bare = _cost(web, api, None, payload)
    for when in READING_PAYLOAD:
        cost = _cost(web, api, when, payload)
        report(
            f"`{when}` on {CALLS:,} tool calls",
            f"{cost}; {cost.processor / bare.processor:.1f} times the baseline",
            target="3 times",
            met=cost.applied and cost.processor <= 3 * bare.processor,
            baseline=f"No policy: {bare}",
        )
        if cost.wall > LONG:
            break  # The next is costlier still.


def _rows(count: int) -> dict[str, Any]:
    return _calls([{"rows": [{"kg": n} for n in range(count)]}])


def _calls(arguments: list[dict[str, Any]]) -> dict[str, Any]:
    review = {"action_name": "ship", "allowed_decisions": ["approve", "edit", "reject"]}
    requests = [{"name": "ship", "args": each} for each in arguments]
    return {"action_requests": requests, "review_configs": [review]}


def _cost(web: Running, api: httpx.Client, when: str | None, payload: dict[str, Any]) -> Cost:
    slug = f"desk-{next(_NUMBERS)}"
    api.post("/api/v1/inboxes", json={"slug": slug, "kind": "push"}).raise_for_status()
    if when:
        policy = {"name": "Costly", "when": when, "priority": 7}
        api.post(f"/api/v1/inboxes/{slug}/policies", json=policy).raise_for_status()
    costs = [_push(web, api, slug, payload)]
    while len(costs) < SAMPLES and costs[0].wall < LONG:
        costs.append(_push(web, api, slug, payload))
    return Cost(
        median(each.processor for each in costs),
        median(each.wall for each in costs),
        max(each.slowest_health for each in costs),
        all(each.applied for each in costs),
    )


def _push(web: Running, api: httpx.Client, slug: str, payload: dict[str, Any]) -> Cost:
    def push() -> tuple[httpx.Response, float]:
        body, started = {"key": str(next(_NUMBERS)), "payload": payload}, time.perf_counter()
        reply = api.post(f"/api/v1/inboxes/{slug}/items", json=body).raise_for_status()
        return reply, (time.perf_counter() - started) * 1000

    before, waits = _processor(web), [0.0]
    with ThreadPoolExecutor(1) as pool:
        pushing = pool.submit(push)
        while not pushing.done():
            waits.append(timed(lambda: api.get("/healthz").raise_for_status()))
            time.sleep(0.02)
    used, (reply, wall) = _processor(web) - before, pushing.result()
    item = api.get(f"/api/v1/items/{reply.json()['id']}").raise_for_status().json()
    return Cost(used, wall, max(waits), item["priority"] == 7)


def _processor(web: Running) -> float:
    """Milliseconds so far, in user and in system mode. Linux only."""
    fields = Path(f"/proc/{web.process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) * 1000 / os.sysconf("SC_CLK_TCK")
