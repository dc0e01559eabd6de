"""Signing in and out, on the record."""

import re
from datetime import datetime

from django.contrib import auth
from django.http import HttpRequest
from django.utils import timezone

from inbox.accounts.models import Failures, User
from reviewqueue import audit
from reviewqueue.core.access import Actor, Role
from reviewqueue.core.locks import lock_rows
from reviewqueue.core.transactions import write_transaction

VISITOR = Actor("(visitor)", Role.REVIEWER, "browser")


def enter(request: HttpRequest, user: User, method: str, until: datetime | None = None) -> None:
    with write_transaction():
        audit.record("user.signed_in", Actor.of(user, "browser"), user=user.username, method=method)
    auth.login(request, user, backend="inbox.accounts.sessions.Backend")
    request.session.set_expiry(until)


def leave(request: HttpRequest) -> None:
    actor = Actor.of(request.user, "browser") if request.user.is_authenticated else None
    auth.logout(request)  # First: nobody stays signed in because the record is busy.
    if actor:
        with write_transaction():
            audit.record("user.signed_out", actor, user=actor.name)


def note_wrong_password(request: HttpRequest, typed_name: str) -> None:
    try:
        name = User.objects.get_by_natural_key(typed_name).username
    except User.DoesNotExist:
        name = ""  # What was typed may be a password, in the wrong field.
    note_failure(name)
    if getattr(request, "axes_locked_out", False):
        note_failure(name, "user.locked_out")


@write_transaction()
def note_failure(username: str, kind: str = "user.sign_in_failed") -> None:
    """Anyone can cause these, so only a day's 1st, 10th, 100th and so on become events."""
    today = timezone.now().date()
    failures, _ = Failures.objects.get_or_create(
        kind=kind, username=username, defaults={"day": today}
    )
    lock_rows(Failures.objects.filter(pk=failures.pk))
    failures.refresh_from_db()
    failures.count = failures.count + 1 if failures.day == today else 1
    failures.day = today
    failures.save()
    if re.fullmatch("10*", str(failures.count)):
        audit.record(kind, VISITOR, user=username or None, attempts_today=failures.count)
