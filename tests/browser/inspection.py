"""What axe and a ruler find wrong with a page."""

import os
import re
from pathlib import Path

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.rig.site import settled

# Only these are brought back: carrying axe's whole result takes longer than finding it.
VIOLATIONS = """axe.run({resultTypes: ["violations"], selectors: false}).then(
  ({violations}) => violations.map((each) => [each.id, each.nodes[0].html.slice(0, 200)]))"""
TOO_WIDE = "[...document.querySelectorAll('html, main')].some(e => e.scrollWidth > e.clientWidth)"


def faults_of(page, name):
    settled(page)
    expect(page.locator(".htmx-request:not([data-refresh])")).to_have_count(0)
    if not page.evaluate("'axe' in window"):
        page.evaluate(Axe().axe_script)
    faults = [(name, *each) for each in page.evaluate(VIOLATIONS)]
    if page.evaluate(TOO_WIDE):
        faults.append((name, "scrolls sideways"))
    if folder := os.environ.get("REVIEW_INBOX_TEST_SCREENSHOTS"):
        stem = re.sub(r"\W+", "-", name).strip("-")
        page.screenshot(path=Path(folder, f"{stem}.png"), caret="initial")
    return faults
