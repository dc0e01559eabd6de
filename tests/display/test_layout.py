from pathlib import Path

import pytest

from reviewqueue.display import render_diff, render_exact, render_markdown, render_value
from tests.display.fragment import PNG

STYLES = Path(__file__).parents[2] / "static" / "css"
WIDE = "W" * 300
WIDE_TABLE = "|column" * 30 + "\n" + "|-" * 30 + "\n" + "|cell" * 30
# Text that lies outside the page, or has no room, unless it is in a box that scrolls.
OUT_OF_SIGHT = """() => {
  const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT), lost = [];
  for (let node; (node = walker.nextNode()); ) {
    if (!node.data.trim() || node.parentElement.closest(".content-scroll")) continue;
    const range = document.createRange();
    range.selectNode(node);
    const box = range.getBoundingClientRect();
    if (!box.width || box.left < 0 || box.right > innerWidth + 1) lost.push(node.data.slice(0, 30));
  }
  return lost;
}"""


def show(page, body):
    page.set_content(f"<!doctype html>{body}")
    for name in ("tokens", "base", "content"):
        page.add_style_tag(path=STYLES / f"{name}.css")


@pytest.mark.parametrize("width", [390, 1440])
def test_no_text_is_pushed_out_of_sight(new_page, width):
    page = new_page(viewport={"width": width, "height": 900})
    markdown = [f"# {WIDE}", f"```{WIDE}\n{WIDE}\n```", f"a `b{' ' * 500}c`", "- " * 8 + WIDE]
    markdown += ["999999999. " * 8 + "pay", f"![{WIDE}](https://example.com/{WIDE})", WIDE_TABLE]
    value = {WIDE: [[[[{"a": {"b": WIDE}}]]]], "gap": "a" + " " * 500 + "b"}
    body = render_markdown("\n\n".join(markdown)) + render_value(value) + render_exact(value)
    show(page, body + render_diff({WIDE: 1}, value))
    assert page.locator(".markdown").count() == 1
    assert page.evaluate(OUT_OF_SIGHT) == []


def test_a_wide_table_scrolls_by_keyboard(new_page):
    page = new_page(viewport={"width": 390, "height": 900})
    show(page, render_markdown(WIDE_TABLE))
    page.keyboard.press("Tab")
    page.keyboard.press("ArrowRight")
    page.wait_for_function("document.querySelector('.content-scroll').scrollLeft > 0")
    assert page.evaluate("document.documentElement.scrollWidth") == 390


def test_an_embedded_image_decodes_in_the_browser(page):
    show(page, render_value({"type": "image", "base64": PNG}))
    assert page.locator("img").evaluate("image => image.naturalWidth") == 1
