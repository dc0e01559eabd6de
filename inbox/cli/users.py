"""user and token."""

from argparse import Namespace

from django.conf import settings

from inbox.accounts import tokens, users
from inbox.accounts.models import Link, User
from inbox.accounts.sso import identities
from inbox.cli.terminal import line_from_stdin, print_table
from reviewqueue.core.access import OPERATOR, Role
from reviewqueue.core.transactions import write_transaction


def add(options: Namespace) -> None:
    role = Role.ADMIN if options.admin else Role.AUDITOR if options.auditor else Role.REVIEWER
    password = line_from_stdin("password") if options.password_stdin else None
    user = users.add(OPERATOR, options.name, role, password, options.email)
    print(f"Added the {role.value} {user.username}.")
    if password is None:
        _print_link(user)


@write_transaction()
def reset(options: Namespace) -> None:
    user = users.find(options.name)
    users.change(OPERATOR, user, active=True)
    users.reset(OPERATOR, user)
    if identities.signs_in_there(user):
        print(f"Ended the sessions and tokens of {user.username}, who uses single sign-on.")
    else:
        _print_link(user)


def set_email(options: Namespace) -> None:
    user = users.find(options.name)
    users.set_email(OPERATOR, user, options.address)
    print(f"{user.username} has {user.email or 'no email address'} now.")


def deactivate(options: Namespace) -> None:
    users.change(OPERATOR, users.find(options.name), active=False)
    print(f"Deactivated {options.name}.")


def create_token(options: Namespace) -> None:
    print(tokens.create_token(OPERATOR, users.find(options.name)))


def list_tokens(options: Namespace) -> None:
    rows = [
        {"id": each.pk, "label": each.label, "ending": each.ending, "made": f"{each.created_at:%F}"}
        for each in users.find(options.name).tokens.order_by("pk")
    ]
    if rows:
        print_table(rows)
    else:
        print(f"{options.name} has no tokens.")


def revoke_token(options: Namespace) -> None:
    tokens.revoke_token(OPERATOR, users.find(options.name), options.id)
    print("The token no longer works.")


def _print_link(user: User) -> None:
    path = tokens.create_link(Link.Purpose.SET_PASSWORD, user)
    print("They choose a password with this link, which works once within three days:")
    print(f"  {settings.PUBLIC_URL or 'http://127.0.0.1:8000'}{path}")
    if not settings.PUBLIC_URL:
        print("If the server is at another address, change that part, or set REVIEW_INBOX_URL.")
