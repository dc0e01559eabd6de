"""The manual's links lead somewhere, and every page can be reached from its contents."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.S)


def links(page):
    text = re.sub(r"`[^`\n]*`", "code", prose(page))
    for target in re.findall(r"\]\((?![a-z]+:)([^)\s]+)\)", text):
        path, _, anchor = target.partition("#")
        yield (page.parent / path).resolve() if path else page, anchor


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w\- ]", "", each.lower()).replace(" ", "-") for each in headings}


def test_every_link_leads_to_a_file_and_a_heading():
    broken = [
        f"{page.name}: {target.name}#{anchor}"
        for page in PAGES
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]

    assert broken == []


def test_the_contents_list_every_page():
    contents = ROOT / "docs/README.md"
    listed = {target for target, _ in links(contents)}

    assert set(PAGES) - listed - {contents, ROOT / "README.md"} == set()


def test_every_picture_is_shown_and_has_alt_text():
    shown = [
        (alt, (page.parent / path).resolve())
        for page in PAGES
        for alt, path in re.findall(r"!\[(.*?)\]\((\S+?)\)", re.sub("`.*?`", "", prose(page)))
    ]

    assert {path for _, path in shown} == set((ROOT / "docs/images").iterdir())
    assert [path.name for alt, path in shown if not alt.strip()] == []


def test_the_readme_opens_with_the_three_commands_of_the_first_answer():
    def blocks(page):
        return re.findall(r"```sh\n(.*?)\n```", (ROOT / page).read_text(), re.S)

    commands = [line.partition("#")[0].strip() for line in blocks("README.md")[0].splitlines()]

    assert commands == blocks("docs/start/first-answer.md")[:3]
