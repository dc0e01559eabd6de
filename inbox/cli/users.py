"""user and token."""

import sys
from argparse import Namespace
from getpass import getpass

from django.conf import settings
from django.db import transaction

from inbox import textfiles
from inbox.accounts import tokens, users
from inbox.accounts.models import Link, User
from reviewqueue.access import OPERATOR, Role
from reviewqueue.errors import Invalid


def add(options: Namespace) -> None:
    role = Role.ADMIN if options.admin else Role.AUDITOR if options.auditor else Role.REVIEWER
    password = line_from_stdin("password") if options.password_stdin else None
    user = users.add(OPERATOR, options.name, role, password)
    print(f"Added the {role.value} {user.username}.")
    if password is None:
        _print_link(user)


@transaction.atomic
def reset(options: Namespace) -> None:
    user = users.find(options.name)
    users.change(OPERATOR, user, active=True)
    users.reset(OPERATOR, user)
    _print_link(user)


def deactivate(options: Namespace) -> None:
    users.change(OPERATOR, users.find(options.name), active=False)
    print(f"Deactivated {options.name}.")


def create_token(options: Namespace) -> None:
    print(tokens.create_token(OPERATOR, users.find(options.name)))


def line_from_stdin(what: str) -> str:
    if sys.stdin.isatty():
        return getpass(f"Type the {what}: ")
    line = textfiles.read_stdin().strip("\r\n")
    if not line:
        raise Invalid(f"Standard input is empty. Pipe the {what} into this command.")
    if "\n" in line or "\r" in line:
        raise Invalid(f"Standard input has several lines. Give the {what} alone.")
    return line


def _print_link(user: User) -> None:
    path = tokens.create_link(Link.Purpose.SET_PASSWORD, user)
    print("They choose a password with this link, which works once within three days:")
    print(f"  {settings.PUBLIC_URL or 'http://127.0.0.1:8000'}{path}")
    if not settings.PUBLIC_URL:
        print("If the server is at another address, change that part, or set REVIEW_INBOX_URL.")
