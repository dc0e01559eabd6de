"""Shows an item's images from the hosts that its inbox lists.

A browser keeps the content security policy that a page came with. So the page tells htmx which
hosts that allows, and an item whose inbox lists others gets a page of its own.
"""

from urllib.parse import unquote

from django.http import HttpRequest, HttpResponse

from reviewqueue.core.masks import masks_of
from reviewqueue.display.remote_images import with_images
from reviewqueue.masking.detection import MASK
from reviewqueue.models import Inbox, Item
from reviewqueue.web.guard import is_htmx

HEADER = "X-Image-Origins"


def fits_the_page(request: HttpRequest, inbox: Inbox) -> bool:
    allowed = request.headers.get(HEADER, "").split()
    return not is_htmx(request) or all(origin in allowed for origin in inbox.image_origins)


def allow(request: HttpRequest, response: HttpResponse, inbox: Inbox, item: Item | None) -> None:
    response.image_origins = inbox.image_origins  # type: ignore[attr-defined]
    if item is None or not inbox.image_hosts or not fits_the_page(request, inbox):
        return
    masks = masks_of(item)

    def is_private(address: str) -> bool:
        """A mask names no image, and a revealed value must not go to the host."""
        plain = unquote(address)
        known = any(each.written in address or each.written in plain for each in masks.meanings())
        return known or bool(MASK.search(plain)) or masks.cover(address) != address

    response.content = with_images(response.content.decode(), inbox.image_origins, is_private)
