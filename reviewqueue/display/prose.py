"""Markdown as HTML, or as plain text when formatting it would be slow or lose something."""

import html
import logging
import re

import nh3
from django.utils.safestring import SafeString

from reviewqueue.display.characters import visible
from reviewqueue.display.images import DATA_URL, embedded_image
from reviewqueue.display.links import REL
from reviewqueue.display.markdown_budget import TooIntricate
from reviewqueue.display.markdown_html import ENTITY, IMAGE_SLOT, content, demote_headings
from reviewqueue.display.markdown_parser import parse
from reviewqueue.display.text import note, render_text

logger = logging.getLogger(__name__)

MAX_BYTES = 256 * 1024

_EMBEDDED = re.compile(rf"(?<=\]\(){DATA_URL.pattern}(?=[ )])")
# An entity, a tick, and a label that only repeats its address are not shown letter for letter.
_NOT_WORDS = re.compile(rf"{ENTITY.pattern}|\[[xX]\]|\[([^\[\]]++)\](?=\(\1[ )])")
_SECOND_WALL = nh3.Cleaner(
    tags={
        *("p", "br", "hr", "h3", "h4", "h5", "h6", "blockquote", "pre", "code", "div", "span"),
        *("ul", "ol", "li", "input", "table", "thead", "tbody", "tr", "th", "td"),
        *("a", "b", "bdi", "del", "em", "small", "strong"),
    },
    attributes={
        "*": {"class", "dir"},
        "a": {"href", "title", "target"},
        "div": {"tabindex", "role", "aria-label"},
        "span": {"data-image"},
        "input": {"checked", "aria-label"},
    },
    set_tag_attribute_values={"input": {"type": "checkbox", "disabled": ""}},
    url_schemes={"http", "https", "mailto"},
    url_relative="deny",
    link_rel=REL,
)


def render_markdown(text: str) -> SafeString:
    """Costs up to a second or two for the largest texts: render once and keep the result."""
    source, images = _lift_images(visible(text))
    if len(source.encode()) > MAX_BYTES:
        return _plain(text, "it is longer than 256 KB")
    try:
        shown = _SECOND_WALL.clean(content(demote_headings(parse(source))))
    except (TooIntricate, RecursionError):
        return _plain(text, "its formatting is too intricate")
    except Exception:
        # A fault in the parser must not keep an item from being reviewed.
        logger.exception("Markdown could not be parsed and is shown as plain text.")
        return _plain(text, "its formatting could not be read")
    pieces = shown.split(IMAGE_SLOT)
    if len(pieces) != len(images) + 1 or not _keeps_every_letter(source, shown):
        return _plain(text, "formatting would leave some of it out")
    shown = "".join(piece + image for piece, image in zip(pieces, [*images, ""], strict=True))
    return SafeString(shown and f'<div class="markdown">{shown}</div>')


def _plain(text: str, reason: str) -> SafeString:
    return SafeString(note(f"Shown as plain text, because {reason}.") + render_text(text))


def _lift_images(text: str) -> tuple[str, list[str]]:
    """Takes embedded images out, so that their size does not count against the text."""
    images = []

    def lift(found: re.Match[str]) -> str:
        if image := embedded_image(found[1]):
            images.append(image)
        return IMAGE_SLOT if image else found[0]

    return _EMBEDDED.sub(lift, text), images


def _keeps_every_letter(source: str, shown: str) -> bool:
    """A last check that does not depend on knowing each way in which a parser drops text."""
    text = html.unescape(re.sub(r"<[^>]*>", "", shown))
    if "\x02" in text or "\x03" in text:  # The parser's own placeholders.
        return False
    remaining = iter(text)
    return all(letter in remaining for letter in _NOT_WORDS.sub("", source) if letter.isalnum())
