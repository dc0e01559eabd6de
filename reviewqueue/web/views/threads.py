"""An inbox's threads, as its deployment has them now."""

from django.http import HttpRequest, HttpResponse

from reviewqueue.access import Actor
from reviewqueue.errors import NotFound
from reviewqueue.web.guard import Who, allow


@allow(Who.SIGNED_IN)
def index(request: HttpRequest, actor: Actor, slug: str) -> HttpResponse:
    raise NotFound("Threads cannot be browsed yet.")


@allow(Who.SIGNED_IN)
def thread(request: HttpRequest, actor: Actor, slug: str, key: str) -> HttpResponse:
    raise NotFound("Threads cannot be browsed yet.")
