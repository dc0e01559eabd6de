"""A parsed Markdown tree as HTML in which addresses, titles and labels are all in sight."""

import html
import re
import unicodedata
from html.entities import html5
from xml.etree.ElementTree import Element

from reviewqueue.display.characters import MARK, visible
from reviewqueue.display.links import read_link
from reviewqueue.display.remote_images import image_slot
from reviewqueue.display.text import scrolling

ENTITY = re.compile(r"&(?:#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6}|[A-Za-z][A-Za-z0-9]{1,31});")
# Stands in for an embedded image. `visible` has replaced any that the agent wrote.
IMAGE_SLOT = "\ue000"

_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")


def demote_headings(root: Element) -> Element:
    """The page's own are h1 and h2, and a screen reader expects no level to be skipped."""
    above: list[str] = []
    for heading in [element for element in root.iter() if element.tag in _HEADINGS]:
        above = [*(tag for tag in above if tag < heading.tag), heading.tag]
        heading.tag = f"h{min(len(above) + 2, 6)}"
    return root


def content(element: Element, in_link: bool = False) -> str:
    return _prose(element.text) + "".join(
        _element(child, in_link) + _prose(child.tail) for child in element
    )


def _element(element: Element, in_link: bool) -> str:
    tag = element.tag
    match tag:
        case "hr":
            return "<hr>"
        case "code":
            return f"<code>{_literal(html.unescape(element.text or ''))}</code>"
        case "pre":
            label = _literal(element.get("title", ""))
            label = label and f'<small class="code-label">{label}</small>'
            return f'<pre dir="ltr">{label}<code>{_literal(element.text or "")}</code></pre>'
        case "a":
            return _link(element, in_link)
        case "img":
            return _image(element, in_link)
        case "li":
            return f"<li>{_marker(element)}<div>{content(element)}</div></li>"
        case "table":
            table = scrolling(f"<table>{content(element)}</table>")
            return f'<div dir="rtl">{table}</div>' if _reads_leftwards(element) else table
        case "ul" | "ol" | "blockquote":
            direction = "rtl" if _reads_leftwards(element) else "ltr"
            return f'<{tag} dir="{direction}">{content(element)}</{tag}>'
        case "th" | "td" if side := element.get("align"):
            return f'<{tag} class="align-{side}" dir="auto">{content(element)}</{tag}>'
        case "p" | "th" | "td" | "h3" | "h4" | "h5" | "h6":
            return f'<{tag} dir="auto">{content(element)}</{tag}>'
    return f"<{tag}>{content(element, in_link)}</{tag}>"


def _reads_leftwards(block: Element) -> bool:
    """By its first letter. `dir="auto"` would skip the paragraphs, which have their own."""
    kinds = (unicodedata.bidirectional(each) for text in block.itertext() for each in text)
    return next((kind for kind in kinds if kind in ("L", "R", "AL")), "L") != "L"


def _marker(item: Element) -> str:
    marker = item.get("marker", "")
    if task := item.get("task"):
        state = 'aria-label="Not done"' if task == " " else 'checked aria-label="Done"'
        marker += f'<input type="checkbox" disabled {state}>'
    return f'<span class="list-marker">{marker}</span>'


def _link(element: Element, in_link: bool) -> str:
    address = element.get("href", "")
    # An address inside a link's label is only a label, and must not look like a destination.
    link = None if in_link else read_link(_decoded(address))
    shown = link.address if link else _prose(address)
    if not len(element) and element.text in (address, "", None):
        label, after = shown, ""
    else:
        label, after = content(element, in_link=True), _aside(shown)
    return (link.around(label) if link else label) + after + _title(element)


def _image(element: Element, in_link: bool) -> str:
    address, description = element.get("src", ""), _prose(element.get("alt"))
    if address == IMAGE_SLOT:
        return description + IMAGE_SLOT + _title(element)
    link = read_link(_decoded(address))
    shown = link.address if link else _prose(address)
    if link and not in_link:
        shown = link.around(shown)
    label = "<small>Image, not loaded</small>"
    if link:
        label = image_slot(link, label)
    return f'<span class="remote-image">{label} {description} {shown}{_title(element)}</span>'


def _title(element: Element) -> str:
    return _aside(_prose(element.get("title")))


def _aside(shown: str) -> str:
    return shown and f' <bdi class="link-aside">({shown})</bdi>'


def _prose(text: str | None) -> str:
    return _literal(_decoded(text or "")).replace("\n", "<br>")


def _literal(text: str) -> str:
    return MARK.sub(r'<span class="unseen">\1</span>', html.escape(text, quote=False))


def _decoded(text: str) -> str:
    return ENTITY.sub(_character, text)


def _character(found: re.Match[str]) -> str:
    """An entity for something that cannot be seen, or can be stacked, stays as it was typed."""
    entity = found[0]
    character = html.unescape(entity) if entity[1] == "#" else html5.get(entity[1:], "")
    # Five in a row, because accents are only marked once they pile up.
    return character if character and visible(character * 5) == character * 5 else entity
