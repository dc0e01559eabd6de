"""Who reviews in an inbox."""

from collections.abc import Collection
from typing import Any

from django.contrib.auth import get_user_model
from django.db import transaction

from reviewqueue import audit
from reviewqueue.access import Actor, Role, require_admin
from reviewqueue.database import lock_configuration
from reviewqueue.errors import Invalid, NotFound
from reviewqueue.models import Inbox, Membership


def names(inbox: Inbox) -> list[str]:
    return sorted(inbox.memberships.values_list("user__username", flat=True))


@transaction.atomic
def add(actor: Actor, inbox: Inbox, username: str) -> None:
    require_admin(actor)
    lock_configuration()
    user = _user(username)
    if user.role == Role.AUDITOR:
        raise Invalid(f"{user.username} is an auditor, and auditors cannot review.", "members")
    _, created = Membership.objects.get_or_create(inbox=inbox, user=user)
    if created:
        audit.record("member.added", actor, inbox=inbox, slug=inbox.slug, user=user.username)


@transaction.atomic
def remove(actor: Actor, inbox: Inbox, username: str) -> None:
    require_admin(actor)
    lock_configuration()
    user = _user(username)
    if Membership.objects.filter(inbox=inbox, user=user).delete()[0]:
        audit.record("member.removed", actor, inbox=inbox, slug=inbox.slug, user=user.username)


@transaction.atomic
def replace(actor: Actor, inbox: Inbox, usernames: Collection[str]) -> None:
    current = set(names(inbox))
    for username in sorted(current - set(usernames)):
        remove(actor, inbox, username)
    for username in sorted(set(usernames) - current):
        add(actor, inbox, username)


def _user(username: str) -> Any:
    usable = username.isascii() and username.isprintable()
    user = get_user_model().objects.filter(username__iexact=username).first() if usable else None
    if user is None:
        raise NotFound(f"There is no user {username!r}. Add them first.")
    return user
