"""How long an edit to a file takes to open in Chromium, for a short file and for a long one."""

import httpx
from playwright.sync_api import Page, expect

from benchmarks.rig import agents
from benchmarks.rig.browsing import new_page, painted_at
from benchmarks.rig.figures import median, report
from benchmarks.rig.installation import installation, until
from tests.rig.browser import chromium
from tests.rig.deployment import Agent

SHORT, LONG = 10, 5_000
SAMPLES = 15


def main() -> None:
    with agents.deployment() as server, installation() as site, chromium() as browser:
        admin, agent = site.seed()["admin"], server.assistant("ask")
        with site.run("serve", "--port=0") as web, web.client(admin) as api:
            agents.register(api, "edits", agent)
            items = {lines: _item(api, agent, lines) for lines in (SHORT, LONG)}
            samples: dict[int, list[float]] = {SHORT: [], LONG: []}
            with new_page(browser, web.url, admin) as page:
                for _ in range(SAMPLES + 1):
                    for lines, item in items.items():
                        samples[lines].append(_opening(page, item))
    # The first of each fills the browser's cache.
    short, long = median(samples[SHORT][1:]), median(samples[LONG][1:])
    report(
        f"Opening an edit to a file of {LONG:,} lines",
        f"median {long:.0f} ms, {long / short:.2f} times the baseline",
        target="2 times",
        met=long <= 2 * short,
        baseline=f"The same edit to {SHORT} lines: {short:.0f} ms",
    )


def _item(api: httpx.Client, agent: Agent, lines: int) -> int:
    """Both texts hold the whole file, and one line in its middle differs."""
    old = [f"    total_{n} = price(service, kilos={n}) + SURCHARGE\n" for n in range(lines)]
    new = list(old)
    new[lines // 2] = old[lines // 2].replace("SURCHARGE", "MINIMUM")
    args = {"file_path": "/srv/rates.py", "old_string": "".join(old), "new_string": "".join(new)}
    review = {"action_name": "edit_file", "allowed_decisions": ["approve", "edit", "reject"]}
    payload = {"action_requests": [{"name": "edit_file", "args": args}], "review_configs": [review]}
    thread = agent.pause({"payload": payload})
    [item] = until(lambda: agents.listed(api, thread_id=thread), "the sync", every=0.5)
    return int(item["id"])


def _opening(page: Page, item: int) -> float:
    page.goto("/healthz")
    page.wait_for_timeout(500)  # The last page's requests for its thread end meanwhile.
    page.goto(f"/items/{item}/")
    # The item's first frame can be drawn before all of it has been read.
    read = page.evaluate("performance.getEntriesByType('navigation')[0].domContentLoadedEventEnd")
    milliseconds = max(painted_at(page, f"item-{item}"), float(read))
    expect(page.locator("ins.code-line mark")).to_be_in_viewport()
    return milliseconds
