"""Lets a request that only reads wait for its turn at large items, outside Django.

Its size shows only once a view has found its items. So the view gives up, and the server makes the
request again when there is room. inbox/server/admission.py is the other half.
"""

from dataclasses import dataclass

from django.http import HttpRequest

from reviewqueue.lib.errors import Refused
from reviewqueue.models import Item

LARGE_BYTES = 1024 * 1024
SCOPE_KEY = "review_inbox.admission"


@dataclass
class Ticket:
    is_wanted: bool = False


class NotAdmitted(Refused):
    status = 503


def require_room(request: HttpRequest, size: int) -> None:
    """Call it before changing anything. Under WSGI, or once admitted, it has no effect."""
    if size > LARGE_BYTES and (ticket := getattr(request, "scope", {}).get(SCOPE_KEY)):
        ticket.is_wanted = True
        raise NotAdmitted("This request is waiting for its turn.")


def require_room_for(request: HttpRequest, item: Item) -> None:
    require_room(request, len(item.content.payload.real()))
