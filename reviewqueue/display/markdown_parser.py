"""Python-Markdown set up for GitHub's tables and inline syntax, within a budget of work."""

import re
import string
from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement

from markdown import Markdown
from markdown.extensions.tables import TableProcessor
from markdown.inlinepatterns import InlineProcessor, SimpleTextInlineProcessor
from markdown.util import AtomicString

from reviewqueue.display.markdown_blocks import add_blocks
from reviewqueue.display.markdown_budget import INLINE_SYNTAX, Budget

# Each of these drops text from the page. Without them it is shown as it was typed.
_SWALLOWING = (
    *("html", "entity", "automail", "linebreak"),
    *("reference", "image_reference", "short_reference", "short_image_ref"),
)
_BARE_ADDRESS = (
    r"(?<![\w/.@-])(?:https?://|www\.)"
    r"(?:[^\s<>()\x02\ue000\u3000-\u303f\uff00-\uff20]|\([^\s<>()\x02]*\)){1,4096}"
)
# GitHub reads 2*3*4 as 234 with a slanted 3.
_TIMES_SIGN = r"(?<=\d)(\*+)(?=\d)"


def parse(text: str) -> Element:
    """Raises TooIntricate when the text would take too long."""
    # A parser keeps state, so threads cannot share one.
    parser = Markdown(
        extensions=["pymdownx.tilde"], extension_configs={"pymdownx.tilde": {"subscript": False}}
    )
    parser.ESCAPED_CHARS = list(string.punctuation)
    for name in _SWALLOWING:
        parser.inlinePatterns.deregister(name)
    parser.inlinePatterns.register(BareAddress(_BARE_ADDRESS), "bare_address", 115)
    parser.inlinePatterns.register(SimpleTextInlineProcessor(_TIMES_SIGN), "times_sign", 70)

    root, budget = Element("div"), Budget()
    tables = WholeRowTables(parser.parser, {"use_align_attribute": True})
    add_blocks(root, text.replace("\r\n", "\n").split("\n"), tables, budget)
    for element in root.iter():
        if isinstance(text := element.text or "", AtomicString):
            continue
        budget.spend_on_inline(text)
        if text and not INLINE_SYNTAX.search(text):
            element.text = AtomicString(text)  # Most cells and lines. No pattern need read them.
    for name in ("inline", "unescape"):
        parser.treeprocessors[name].run(root)
    return root


class BareAddress(InlineProcessor):
    ANCESTOR_EXCLUDES = ("a",)

    def handleMatch(self, m: re.Match[str], data: str) -> tuple[Element, int, int]:  # type: ignore[override]
        address = m[0].rstrip(".,:;!?*_~'\"]")
        link = Element("a", href=address)
        link.text = AtomicString(address)
        return link, m.start(), m.start() + len(address)


class WholeRowTables(TableProcessor):
    """Keeps surplus cells, and does not pad short rows: that multiplies rows by columns."""

    def _build_row(self, row: str, parent: Element, align: Sequence[str | None]) -> None:
        built = SubElement(parent, "tr")
        for column, text in enumerate(self._split_row(row)):  # type: ignore[attr-defined]
            cell = SubElement(built, "th" if parent.tag == "thead" else "td")
            cell.text = text.strip(" ").replace("\\|", "|")
            if column < len(align) and (side := align[column]):
                cell.set("align", side)
