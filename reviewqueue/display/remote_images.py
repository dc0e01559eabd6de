"""Images on other hosts. HTML is stored with a slot for each, which loads nothing.

The slots are filled as a page is sent, so a change to an inbox's hosts holds at once.
"""

import html
import re
from collections.abc import Callable, Collection
from urllib.parse import urlsplit

from reviewqueue.display.links import Link, read_link

_SLOT = re.compile(
    r'<span class="image-slot" data-image="([^"<>]*)">(?:<small>[^<]*</small>)?</span>'
)
_FILE = re.compile(r"[^?#]*\.(?:png|jpe?g|gif|webp|avif|svg)(?:[?#].*)?", re.IGNORECASE)
_KEY = re.compile(
    r"image|img|photo|picture|thumbnail|avatar|logo(?!ut|n)|banner|screenshot", re.IGNORECASE
)
_PORTS = {"https": 443, "http": 80}


def image_slot(link: Link, until_loaded: str = "") -> str:
    return f'<span class="image-slot" data-image="{html.escape(link.href)}">{until_loaded}</span>'


def slot_for_value(text: str, key: str) -> str:
    """For an address whose file name or key says that it is a picture."""
    link = read_link(text)
    return image_slot(link) if link and (_FILE.fullmatch(text) or _KEY.search(key)) else ""


def origin_of(address: str) -> str:
    """As a content security policy names it. Blank for what is not plainly a web address."""
    link = read_link(address)
    try:
        parts = urlsplit(link.href if link else "")
        port = parts.port
    except ValueError:
        return ""
    if not link or parts.scheme not in _PORTS:
        return ""
    return f"{parts.scheme}://{link.host}" + (
        "" if port in (None, _PORTS[parts.scheme]) else f":{port}"
    )


def with_images(page: str, origins: Collection[str], is_private: Callable[[str], bool]) -> str:
    """An agent cannot write a slot, since its own angle brackets are always escaped."""

    def fill(slot: re.Match[str]) -> str:
        address = html.unescape(slot[1])
        if origin_of(address) not in origins:
            return slot[0]
        if is_private(address):
            return "<small>Image not loaded, since its address holds personal data</small>"
        return (
            f'<img class="listed-image" src="{slot[1]}" referrerpolicy="no-referrer"'
            ' alt="The image at this address">'
        )

    return _SLOT.sub(fill, page)
