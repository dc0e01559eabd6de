"""The users and groups that an admin can name."""

from typing import Any

from django.contrib.auth import get_user_model

from reviewqueue.access import Role
from reviewqueue.errors import Invalid
from reviewqueue.models import Group


def find_user(username: str, field: str) -> Any:
    usable = username.isascii() and username.isprintable()
    user = get_user_model().objects.filter(username__iexact=username).first() if usable else None
    if user is None:
        raise Invalid(f"There is no user {username[:150]!r}. Add them first.", field)
    return user


def find_decider(username: str, field: str) -> Any:
    user = find_user(username, field)
    if user.role == Role.AUDITOR:
        raise Invalid(f"{user.username} is an auditor, and auditors cannot review.", field)
    return user


def group_named(name: str) -> Group | None:
    # SQLite ignores the case of ASCII letters only.
    wanted = name.casefold()
    return next((group for group in Group.objects.all() if group.name.casefold() == wanted), None)
