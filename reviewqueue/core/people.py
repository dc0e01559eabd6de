"""Finds the users and groups that an admin names, in whatever case the name is typed."""

from typing import Any

from django.contrib.auth import get_user_model

from reviewqueue.core.access import Role
from reviewqueue.lib.errors import Invalid, NotFound
from reviewqueue.models import Group


def find_user(username: str, field: str | None = None) -> Any:
    """One who is named in a field makes that field invalid. Any other is not found."""
    usable = username.isascii() and username.isprintable()
    user = get_user_model().objects.filter(username__iexact=username).first() if usable else None
    if user is None:
        message = f"There is no user {username[:150]!r}. Add them first."
        raise Invalid(message, field) if field else NotFound(message)
    return user


def find_decider(username: str, field: str) -> Any:
    user = find_user(username, field)
    if user.role == Role.AUDITOR:
        raise Invalid(f"{user.username} is an auditor, and auditors cannot review.", field)
    return user


def group_named(name: str) -> Group | None:
    # SQLite ignores the case of ASCII letters only.
    groups, wanted = Group.objects.all() if name else (), name.casefold()
    return next((group for group in groups if group.name.casefold() == wanted), None)
