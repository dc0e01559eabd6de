"""Python-Markdown set up for GitHub's tables and inline syntax, within a budget of work."""

import re
import string
from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement

from markdown import Markdown
from markdown.extensions.tables import TableProcessor
from markdown.inlinepatterns import InlineProcessor
from markdown.util import AtomicString

from reviewqueue.display.markdown_blocks import add_blocks
from reviewqueue.display.markdown_budget import INLINE_SYNTAX, Budget
from reviewqueue.lib.markup import literal_spans

# Each of these drops text from the page. Without them it is shown as it was typed.
_SWALLOWING = (
    *("html", "entity", "automail", "linebreak"),
    *("reference", "image_reference", "short_reference", "short_image_ref"),
)
_BARE_ADDRESS = (
    r"(?<![\w/.@-])(?:https?://|www\.)"
    r"(?:[^\s<>()\x02\ue000\u3000-\u303f\uff00-\uff20]|\([^\s<>()\x02]*\)){1,4096}"
)
# The parser gets stand-ins for symbols that are not formatting. These are of private use, so
# `visible` has replaced any that the agent wrote.
_HIDDEN = {ord(symbol): 0xE100 + ord(symbol) for symbol in "\\*_~[]"}
_RESTORED = {stand_in: symbol for symbol, stand_in in _HIDDEN.items()}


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

    root, budget = Element("div"), Budget()
    tables = WholeRowTables(parser.parser, {"use_align_attribute": True})
    add_blocks(root, text.replace("\r\n", "\n").split("\n"), tables, budget)
    for element in root.iter():
        if isinstance(text := element.text or "", AtomicString):
            continue
        budget.spend_on_inline(text)
        if text and not INLINE_SYNTAX.search(text):
            element.text = AtomicString(text)  # Most cells and lines. No pattern need read them.
        elif text:
            element.text = _with_stand_ins(text)
    for name in ("inline", "unescape"):
        parser.treeprocessors[name].run(root)
    for element in root.iter():
        element.text = element.text and element.text.translate(_RESTORED)
        element.tail = element.tail and element.tail.translate(_RESTORED)
        element.attrib = {name: each.translate(_RESTORED) for name, each in element.items()}
    return root


def _with_stand_ins(text: str) -> str:
    pieces, done = [], 0
    for start, end in literal_spans(text):
        pieces += [text[done:start], text[start:end].translate(_HIDDEN)]
        done = end
    return "".join(pieces) + text[done:]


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
