"""Pages with 100,000 open items and 1,000,000 events, and the memory that the record takes."""

import os
import random
from argparse import ArgumentParser
from collections import defaultdict
from collections.abc import Callable
from contextlib import ExitStack

import httpx

from benchmarks.rig.figures import p95, report, timed
from benchmarks.rig.installation import DATABASES, Installation, Person, installation
from benchmarks.rig.payloads import CITIES

ITEMS = 100_000
EVENTS = 1_000_000
INBOXES = 10
SAMPLES = 200
FIRST_ID = 400

Paths = Callable[[random.Random, int], list[str]]

# Each page in its usual forms, which are asked for in turn. `n` is the number of open items.
PAGES: dict[str, Paths] = {
    "Queue": lambda draw, n: [
        "/?inbox=all",
        f"/?inbox=desk-{draw.randrange(2)}",
        "/?inbox=all&view=mine",
        "/?inbox=all&view=closed",
        "/?inbox=all&sort=newest",
    ],
    "Item": lambda draw, n: [f"/items/{_open_id(draw, n)}/?inbox=all"],
    "Search": lambda draw, n: [
        f"/?inbox=all&q={draw.choice(CITIES)}",  # An eighth of all items.
        f"/?inbox=all&q=lane{draw.randrange(101)}x",  # A hundredth.
        f"/?inbox=all&q=ref{_open_id(draw, n)}x",  # One.
        "/?inbox=all&q=invoice",  # Every one.
    ],
    "History": lambda draw, n: [
        "/history/",
        f"/history/?before={FIRST_ID + draw.randrange(1000, n)}",
        f"/history/?person=reviewer-{draw.randrange(20)}",
        f"/history/?q=ref{FIRST_ID + draw.randrange(n)}x",
        f"/history/?q=lane{draw.randrange(101)}x",
        "/history/?q=pay",
        "/history/?policy=Large",
        f"/history/?inbox=desk-{draw.randrange(2)}",
    ],
    "Events": lambda draw, n: [
        "/history/events/",
        f"/history/events/?before={draw.randrange(1000, 10 * n)}",
        "/history/events/?about=member",
        f"/history/events/?q=ref{FIRST_ID + draw.randrange(n)}x",
        f"/history/events/?q=lane{draw.randrange(101)}x",
        f"/history/events/?person=reviewer-{draw.randrange(20)}",
    ],
    "Bare view": lambda draw, n: ["/healthz"],
}


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--database", choices=DATABASES, help="default: both")
    chosen = parser.parse_args().database
    for database in [chosen] if chosen else DATABASES:
        with installation(database) as small, installation(database) as large:
            people = {ITEMS // 10: _seed(small, 10), ITEMS: _seed(large, 1)}
            measure_pages(database, {ITEMS // 10: small, ITEMS: large}, people)
            measure_record(database, large, people[ITEMS]["admin"])
            measure_examples(database, {ITEMS // 10: small, ITEMS: large}, people)


def measure_pages(
    database: str, sites: dict[int, Installation], people: dict[int, dict[str, Person]]
) -> None:
    """The two sizes take turns, so that both meet the same noise."""
    draw, samples = random.Random(1), defaultdict(list)
    with ExitStack() as stack:
        clients: dict[tuple[int, str], httpx.Client] = {}
        for size, site in sites.items():
            web = stack.enter_context(site.run("serve", "--no-worker", "--port=0"))
            for name in ("admin", "reviewer-0"):
                clients[size, name] = stack.enter_context(web.client(people[size][name]))
        for turn in range(-10, SAMPLES):
            for page, paths in PAGES.items():
                for size in sites:
                    forms = paths(draw, size)
                    by_admin = page == "Events" or turn // len(forms) % 2
                    client, path = (
                        clients[size, "admin" if by_admin else "reviewer-0"],
                        forms[turn % len(forms)],
                    )
                    took = timed(lambda c=client, p=path: c.get(p).raise_for_status())
                    samples[page, size] += [took] if turn >= 0 else []
    for page in list(PAGES)[:-1]:
        tenth, whole = p95(samples[page, ITEMS // 10]), p95(samples[page, ITEMS])
        report(
            f"{page} page, {database}",
            f"p95 {whole:.0f} ms; {whole / tenth:.2f} times a tenth of the size",
            target="p95 50 ms; 1.5 times",
            met=whole <= min(50, 1.5 * tenth),
            baseline=f"A bare view: p95 {p95(samples['Bare view', ITEMS]):.1f} ms",
        )


def measure_record(database: str, site: Installation, admin: Person) -> None:
    with site.run("serve", "--no-worker", "--port=0") as web, web.client(admin) as client:
        client.get("/history/events/").raise_for_status()
        before = web.megabytes()
        with client.stream("GET", "/history/events/export/?format=jsonl") as download:
            lines = sum(chunk.count(b"\n") for chunk in download.raise_for_status().iter_bytes())
        exporting = web.megabytes("VmHWM")
    with site.run("audit", "verify") as verify:
        _, status, usage = os.wait4(verify.process.pid, 0)
        verify.process.returncode = os.waitstatus_to_exitcode(status)
    verifying = usage.ru_maxrss / 1024
    report(
        f"Peak memory for {EVENTS:,} events, {database}",
        f"{exporting:.0f} MB exporting; {verifying:.0f} MB verifying",
        target="200 MB",
        met=max(exporting, verifying) <= 200 and lines >= EVENTS and status == 0,
        baseline=f"`serve` before the export: {before:.0f} MB",
    )


def measure_examples(
    database: str, sites: dict[int, Installation], people: dict[int, dict[str, Person]]
) -> None:
    peaks, whole = {}, True
    for size, site in sites.items():
        admin = people[size]["admin"]
        with site.run("serve", "--no-worker", "--port=0") as web, web.client(admin) as client:
            with client.stream("GET", "/examples/export/") as download:
                chunks = download.raise_for_status().iter_bytes()
                whole &= sum(chunk.count(b"\n") for chunk in chunks) >= size
            peaks[size] = web.megabytes("VmHWM")
    report(
        f"Peak memory for {ITEMS:,} examples, {database}",
        f"{peaks[ITEMS]:.0f} MB",
        target="1.1 times a tenth of the size",
        met=whole and peaks[ITEMS] <= 1.1 * peaks[ITEMS // 10],
        baseline=f"A tenth of the size: {peaks[ITEMS // 10]:.0f} MB",
    )


def _seed(site: Installation, part: int) -> dict[str, Person]:
    items = ITEMS // part
    return site.seed(
        inboxes=INBOXES, reviewers=20, open_items=items, closed_items=items, events=EVENTS // part
    )


def _open_id(draw: random.Random, open_items: int) -> int:
    """One in the first inbox, of which reviewer-0 is a member."""
    return FIRST_ID + open_items + INBOXES * draw.randrange(open_items // INBOXES)
