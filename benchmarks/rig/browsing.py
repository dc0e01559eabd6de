"""Chromium, signed in, with a note of when things were painted."""

from collections.abc import Iterator
from contextlib import contextmanager

from playwright.sync_api import Browser, Page

from benchmarks.rig.installation import Person, until

# A task that is queued from an animation frame runs once that frame has been drawn.
WATCH = """
window.painted = new Map();
addEventListener("keydown", (event) => (window.pressedAt = event.timeStamp), true);
const note = (name) => {
  if (painted.has(name)) return;
  painted.set(name, 0);
  requestAnimationFrame(() => {
    const channel = new MessageChannel();
    channel.port1.onmessage = () => painted.set(name, performance.now());
    channel.port2.postMessage(0);
  });
};
new MutationObserver(() => {
  for (const row of document.querySelectorAll(".row")) note(row.id);
  const open = document.querySelector("[data-open]");
  if (open) note(`item-${open.dataset.open}`);
}).observe(document, { childList: true, subtree: true });
"""


@contextmanager
def new_page(browser: Browser, url: str, person: Person) -> Iterator[Page]:
    """With an empty cache."""
    with browser.new_context(base_url=url, viewport={"width": 1440, "height": 900}) as context:
        context.add_cookies(
            [{"name": k, "value": v, "url": url} for k, v in person.cookies.items()]
        )
        context.add_init_script(WATCH)
        yield context.new_page()


def painted_at(page: Page, name: str) -> float:
    """In milliseconds since the navigation began."""
    return until(lambda: page.evaluate("name => painted.get(name)", name), name, 30, every=0.1)


def first_paint(page: Page) -> float:
    find = "performance.getEntriesByName('first-contentful-paint')[0]?.startTime"
    return until(lambda: page.evaluate(find), "the first paint", 30, every=0.1)
