"""A form that is posted twice acts once.

Django masks the CSRF token afresh for every page, so that token and what was typed identify one
submission, and no template has to add anything. Its receipt is a row in the session table, which
every process shares, and whose rows expire.
"""

import hashlib
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta

from django.contrib import messages
from django.contrib.sessions.backends.db import SessionStore
from django.contrib.sessions.models import Session
from django.db import DatabaseError, InterfaceError
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.utils import timezone
from django.utils.crypto import salted_hmac

from reviewqueue.db import release_connection
from reviewqueue.lib import jsontext
from reviewqueue.lib.errors import Conflict

KEPT_FOR = timedelta(days=14)
# After this, the process that began a submission is taken to have died.
UNFINISHED_FOR = timedelta(minutes=5)
WAIT_SECONDS = 20.0

ALREADY_DONE = "That form was sent twice. It was carried out once."
STILL_RUNNING = (
    "This form has already been sent, and has not finished. "
    "Open its page in a moment to see the result."
)


def shown_once(response: HttpResponse, what: str, remedy: str, back_to: str) -> HttpResponse:
    """Marks a page that holds a new secret. The secret itself is never stored."""
    notice = f"{what} was already shown, and no second one was made. If you missed it, {remedy}."
    response.receipt = {"url": back_to, "notice": notice}  # type: ignore[attr-defined]
    return response


def act_once(
    request: HttpRequest,
    act: Callable[[], HttpResponseBase],
    go_to: Callable[[HttpRequest, str], HttpResponse],
) -> HttpResponseBase:
    """A form counts as carried out if it redirects or is `shown_once`. Any other may come again."""
    if not request.POST.get("csrfmiddlewaretoken"):
        return act()
    key = _key(request)
    if earlier := _claim(key):
        if notice := earlier.get("notice"):
            messages.warning(request, notice)
        else:
            messages.success(request, ALREADY_DONE)
        return go_to(request, earlier["url"])
    receipt = None
    try:
        response = act()
        url = response.get("HX-Redirect") or response.get("Location")
        receipt = {"url": url} if url else getattr(response, "receipt", None)
        return response
    finally:
        # The person must get the outcome, and a secret above all, even if this cannot be noted.
        with suppress(DatabaseError, InterfaceError):
            _finish(key, receipt)


def _key(request: HttpRequest) -> str:
    files = []
    for name, uploads in request.FILES.lists():
        for upload in uploads:
            files.append([name, hashlib.sha256(upload.read()).hexdigest()])
            upload.seek(0)
    sent = [request.user.pk, request.get_full_path(), sorted(request.POST.lists()), files]
    return f"form-{salted_hmac(__name__, jsontext.digest(sent), algorithm='sha256').hexdigest()}"[
        :40
    ]


def _claim(key: str) -> dict[str, str] | None:
    """Gives the receipt of an earlier submission, and waits for one that is under way."""
    give_up_at = time.monotonic() + WAIT_SECONDS
    while True:
        now = timezone.now()
        unfinished = {"session_data": "", "expire_date": now + UNFINISHED_FOR}
        row, is_new = Session.objects.get_or_create(pk=key, defaults=unfinished)
        if is_new:
            return None
        if row.expire_date < now:
            SessionStore.clear_expired()
        elif row.session_data:
            return dict(row.get_decoded())
        elif time.monotonic() > give_up_at:
            raise Conflict(STILL_RUNNING)
        else:
            release_connection()
            time.sleep(0.1)


def _finish(key: str, receipt: dict[str, str] | None) -> None:
    row = Session.objects.filter(pk=key)
    if receipt is None:
        row.delete()
        return
    row.update(session_data=SessionStore().encode(receipt), expire_date=timezone.now() + KEPT_FOR)
    SessionStore.clear_expired()
