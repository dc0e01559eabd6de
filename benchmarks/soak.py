"""The memory of `serve` while threads pause, pages load and answers are delivered."""

import itertools
import threading
import time
from argparse import ArgumentParser

import httpx

from benchmarks.rig import agents
from benchmarks.rig.figures import median, report
from benchmarks.rig.installation import installation

STREAMS = 5
PAGES = ("/?inbox=all", "/?inbox=all&view=closed", "/history/", "/history/events/", "/insights/")
FLAT_MEGABYTES = 5


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=20)
    minutes = parser.parse_args().minutes
    with agents.deployment() as server, installation() as site:
        admin, agent = site.seed()["admin"], server.assistant("ask")
        with site.run("serve", "--port=0") as web, web.client(admin) as api:
            agents.register(api, "desk", agent)
            at_start, samples, decided = web.megabytes(), [], 0
            for _ in range(STREAMS):
                threading.Thread(target=_listen, args=[web.client(admin)], daemon=True).start()
            ends = time.monotonic() + 60 * minutes
            for number in itertools.takewhile(lambda _: time.monotonic() < ends, itertools.count()):
                agents.start(agent, number)
                api.get(PAGES[number % len(PAGES)]).raise_for_status()
                for item in agents.listed(api, status="open"):
                    api.get(f"/items/{item['id']}/?inbox=all&q={number}").raise_for_status()
                    api.post(
                        f"/api/v1/items/{item['id']}/decision", json=agents.ACCEPT
                    ).raise_for_status()
                    decided += 1
                samples.append(web.megabytes())
                time.sleep(0.5)
            peak = web.megabytes("VmHWM")
    quarter = len(samples) // 4
    early, late = median(samples[quarter : 2 * quarter]), median(samples[-quarter:])
    report(
        f"Memory of `serve` over {minutes:g} minutes and {decided:,} decisions",
        f"peak {peak:.0f} MB; {early:.0f} MB in the second quarter, {late:.0f} MB in the last",
        target="200 MB, flat",
        met=peak <= 200 and late - early <= FLAT_MEGABYTES,
        baseline=f"At the start: {at_start:.0f} MB",
    )


def _listen(client: httpx.Client) -> None:
    try:
        while True:
            client.get("/stream/")
    except httpx.HTTPError:
        client.close()  # The server has stopped.
