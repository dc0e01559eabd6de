"""Remakes the pictures in docs/images from a fresh demo. Run it with bin/pictures."""

import io
import re
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urljoin

from PIL import Image
from playwright.sync_api import Browser, Locator, Page, ViewportSize, expect, sync_playwright

IMAGES = Path(__file__).with_name("images")
LAPTOP: ViewportSize = {"width": 1440, "height": 900}
FLAGS = ["--disable-lcd-text"]  # Coloured edges on text suit one screen only, and compress badly.
WAIT_MS = 120_000
# An item takes no decision in its first 0.4 s on screen, and the story tells the time on screen.
READING_MS = 4_000
PAYMENT = "Pay Northquay Freight 48200"


@contextmanager
def demo() -> Iterator[dict[str, str]]:
    """Gives each account's link to sign in."""
    command = [sys.executable, "-m", "inbox", "demo", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            printed = ""
            for line in process.stdout or ():
                printed += line
                if line.startswith("Ctrl-C"):
                    break
            else:
                sys.exit("The demo stopped before it was ready.")
            yield dict(re.findall(r"(\w+):?\s+(http\S+/welcome/\S+)", printed))
        finally:
            process.terminate()


def sign_in(browser: Browser, link: str) -> Page:
    page = browser.new_page(
        base_url=urljoin(link, "/"), viewport=LAPTOP, locale="en-GB", timezone_id="UTC"
    )
    page.set_default_timeout(WAIT_MS)
    page.goto(link)
    return page


def open_item(page: Page, inbox: str, words: str) -> None:
    page.goto(f"/?inbox={inbox}")
    page.locator(".row", has_text=words).first.click()
    page.locator("#item-title").wait_for()


def press(page: Page, label: str) -> None:
    page.locator("#item").get_by_role("button", name=label, exact=True).click()


def save(subject: Page | Locator, name: str) -> None:
    path = IMAGES / f"{name}.png"
    picture = Image.open(io.BytesIO(subject.screenshot(animations="disabled"))).convert("RGB")
    picture.quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=1).save(path, optimize=True)
    print(f"{path.name}: {path.stat().st_size // 1000} kB", flush=True)


def save_down_to(page: Page, last: Locator, width: int, name: str) -> None:
    """Without the sidebar. A page scrolls inside its frame, so the window is made tall enough."""
    page.set_viewport_size({"width": width, "height": LAPTOP["height"]})
    bottom = last.evaluate("element => element.getBoundingClientRect().bottom")
    page.set_viewport_size({"width": width, "height": round(bottom) + 14})
    save(page.locator("#main"), name)


def queue(page: Page) -> None:
    # The agent that pushes is the last to ask.
    expect(page.locator(".row", has_text="The parcel came")).to_be_attached()
    open_item(page, "all", "Damaged machines")
    page.mouse.move(0, 0)
    page.get_by_text("This thread has no messages").wait_for()
    save(page, "queue")


def views(page: Page) -> None:
    for name, words in {"diff": "Edit ", "command": "Run: ", "sql": "SQL"}.items():
        open_item(page, "engineering", words)
        save(page.locator(".action-card"), name)


def payment(manager: Page, director: Page, auditor: Page) -> None:
    """A manager lowers a payment, a director approves that, and an auditor reads the story."""
    open_item(manager, "payments", PAYMENT)
    item = urljoin(manager.url, ".")
    manager.wait_for_timeout(READING_MS)
    press(manager, "Edit")
    manager.get_by_label("amount", exact=True).fill("46900")
    press(manager, "Send edited")
    expect(manager.locator("#toasts")).to_contain_text("waits for other approvals")

    director.goto(item)
    director.wait_for_timeout(READING_MS)
    save(director.locator("#item"), "approvals")
    press(director, "Accept")

    auditor.goto(item)
    expect(auditor.locator(".item-meta")).to_contain_text("Delivered")
    auditor.goto(f"{item}story/")
    save_down_to(auditor, auditor.locator(".story"), 1170, "story")


def insights(page: Page) -> None:
    page.goto("/insights/?inbox=example-history")
    save_down_to(page, page.locator("section", has_text="By action").last, 1380, "insights")


def main(chromium: str) -> None:
    expect.set_options(timeout=WAIT_MS)
    with (
        demo() as links,
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=chromium, args=FLAGS) as browser,
    ):
        admin = sign_in(browser, links["admin"])
        queue(admin)
        views(admin)
        insights(admin)
        payment(*(sign_in(browser, links[name]) for name in ("manager", "director", "auditor")))


if __name__ == "__main__":
    main(sys.argv[1])
