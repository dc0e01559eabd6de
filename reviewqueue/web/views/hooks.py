"""The URL that a run can be given as its webhook."""

import hmac
import json
import re

from django.http import HttpRequest, HttpResponse
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST

from reviewqueue.core import secrets
from reviewqueue.lib.errors import Invalid, NotFound
from reviewqueue.models import Inbox
from reviewqueue.sync import hints

MOST_HINTS = 1000


@csrf_exempt
@require_POST
def hook(request: HttpRequest, inbox_id: int, secret: str) -> HttpResponse:
    """Takes only a thread's id from the body. The deployment says what that thread asks."""
    inbox = Inbox.objects.filter(pk=inbox_id, removed_at=None).first()
    if inbox is None or not _is_right(inbox, secret):
        raise NotFound("There is nothing at this address.")
    try:
        key = json.loads(request.body)["thread_id"]
    except (ValueError, RecursionError, LookupError, TypeError):
        key = None
    # A server reads even an escaped slash as the start of another route.
    if not isinstance(key, str) or "/" in key or not re.fullmatch(r"[!-~]{1,200}", key):
        raise Invalid('The body must be JSON with a "thread_id".')
    # Past that many, polling finds the rest.
    if inbox.hints.count() < MOST_HINTS:
        hints.read_soon(inbox.pk, key)
    return HttpResponse(status=202)


def _is_right(inbox: Inbox, secret: str) -> bool:
    try:
        expected = secrets.unseal(inbox.sealed_hook_secret)
    except secrets.Undecryptable:
        return False
    return hmac.compare_digest(secret.encode(), expected.encode())
