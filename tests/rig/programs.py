"""Finds the programs that tests run. `python -m tests.rig.programs NAME` prints where one is."""

import os
import re
import shutil
import subprocess
import sys
from glob import glob
from pathlib import Path

TOOLS = Path(__file__).resolve().parents[2] / ".tools"
CHROMIUM_NAMES = (
    "chromium-headless-shell",  # The same engine without a window, for a third less work.
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
)
POSTGRES_FOLDERS = (
    "/usr/lib/postgresql/*/bin",
    "/usr/pgsql-*/bin",
    "/usr/local/pgsql/bin",
    "/opt/homebrew/opt/postgresql*/bin",
    "/usr/local/opt/postgresql*/bin",
    "/Applications/Postgres.app/Contents/Versions/*/bin",
    f"{TOOLS}/postgresql/bin",
)


def find_chromium(playwright=None):
    """The path of an installed Chromium, else of Playwright's download, else None."""
    for name in (os.environ.get("REVIEW_INBOX_TEST_CHROMIUM"), *CHROMIUM_NAMES):
        if name and (path := _working(name)):
            return path
    if playwright:
        return _working(playwright.chromium.executable_path)
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        return find_chromium(playwright)


def _working(name):
    # Ubuntu's chromium-browser can be a stub, and a download can lack system libraries.
    path = shutil.which(name)
    works = path and subprocess.run([path, "--version"], capture_output=True).returncode == 0
    return path if works else None


def find_postgres():
    """The folder of PostgreSQL's server programs, or None."""
    if initdb := shutil.which("initdb"):
        return Path(initdb).resolve().parent
    for pattern in POSTGRES_FOLDERS:
        if found := glob(f"{pattern}/initdb"):
            return Path(max(found, key=lambda path: [*map(int, re.findall(r"\d+", path))])).parent
    return None


def find_pgbouncer():
    return shutil.which("pgbouncer") or shutil.which("/usr/sbin/pgbouncer")


def skip_for_lack_of(program):
    import pytest

    stop = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
    stop(f"{program} is not installed. See docs/contributing/development.md.")


if __name__ == "__main__":
    finders = {"chromium": find_chromium, "postgres": find_postgres, "pgbouncer": find_pgbouncer}
    path = finders[sys.argv[1]]()
    if path is None:
        sys.exit(1)
    print(path)
