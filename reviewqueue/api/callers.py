"""The rights that the calls for settings and for the record ask for."""

from django.http import HttpRequest

from reviewqueue.api.shapes import actor_of
from reviewqueue.core import access
from reviewqueue.core.access import Actor
from reviewqueue.lib.errors import Forbidden
from reviewqueue.models import Inbox


def as_admin(request: HttpRequest, slug: str) -> tuple[Actor, Inbox]:
    actor = actor_of(request)
    access.require_admin(actor)
    return actor, access.find_inbox(actor, slug)


def auditor_or_admin(request: HttpRequest, to_see: str) -> Actor:
    actor = actor_of(request)
    if not actor.reads_everything:
        raise Forbidden(f"Only auditors and admins can see {to_see}.")
    return actor
