"""The snippets of docs/start/connect.md, pointed at a test's own inbox."""

import re

from tests.operations.installation import ROOT

SITE = "http://127.0.0.1:8000"


def snippet(heading, url=SITE, inbox="tools"):
    section = (ROOT / "docs/start/connect.md").read_text().split(f"\n## {heading}\n")[1]
    code = re.search(r"```\w+\n(.*?)```", section, re.DOTALL)[1].replace(SITE, url)
    return re.sub(r'(?<=, ")tools(?=")|(?<=--inbox )tools', inbox, code)


def run_snippet(desk, heading, **names):
    """With the main package's import name. Gives the names that it defines."""
    code = snippet(heading, desk.url, desk.inbox.slug)
    exec(code.replace("review_inbox_client", "inbox.client"), names)
    return names
