"""Turns what the provider says about a person into a user, a role and groups."""

import re
import unicodedata
from contextlib import suppress
from dataclasses import dataclass

from django.conf import settings
from django.utils import timezone

from inbox.accounts import sign_ins, users
from inbox.accounts.models import Identity, Link, User
from inbox.accounts.sso.configuration import Configuration
from reviewqueue import audit
from reviewqueue.core import people
from reviewqueue.core.access import Actor, Role, is_agent, require_admin
from reviewqueue.core.locks import lock_configuration
from reviewqueue.core.transactions import write_transaction
from reviewqueue.lib.errors import Conflict, Forbidden, Invalid
from reviewqueue.notifications import personal
from reviewqueue.policies import groups

PROVIDER = Actor("(single sign-on)", Role.ADMIN, "browser")


@dataclass(frozen=True)
class Person:
    subject: str
    name: str
    groups: frozenset[str]
    email: str = ""


def is_subject(text: str) -> bool:
    return 0 < len(text) <= 255 and text.isprintable()


def admit(configuration: Configuration, person: Person) -> User:
    """Raises Forbidden if they may not sign in, after ending any access that they have lost."""
    role = configuration.role_of(person.groups)
    with write_transaction():
        lock_configuration()
        user = User.objects.filter(
            identity__issuer=configuration.issuer, identity__subject=person.subject
        ).first()
        if user is None and role:
            user = _add(configuration, person, Role(role))
        if user and user.is_active:
            _renew(configuration, user, role)
    if user and user.is_active:
        may_decide = role in (Role.ADMIN, Role.REVIEWER)
        _keep_groups_in_step(configuration, user, person.groups if may_decide else frozenset())
        if role:
            return user
    sign_ins.note_failure(user.username if user else "")
    if not role:
        raise Forbidden(
            "You are in no group that may use Review Inbox. Ask whoever manages sign-in for your "
            "organisation."
        )
    if user:
        raise Forbidden("This account has been deactivated.")
    raise Forbidden(
        f"There is already a user named {_username(person)}. If that is you, ask an admin to link "
        f"it, on its page under Users, to this subject: {person.subject}"
    )


@write_transaction()
def link(actor: Actor, user: User, subject: str, issuer: str = "") -> None:
    """Links an existing user to a subject, at an admin's request. Their password ends."""
    require_admin(actor)
    if not (issuer := issuer or current_issuer()):
        raise Conflict("Single sign-on is not set up.")
    if user.pk == actor.user_id:
        raise Forbidden(
            "You cannot link your own account, since a mistake would lock you out. "
            "Ask another admin to link it."
        )
    if not is_subject(subject):
        raise Invalid("Give the subject that they were shown when they tried to sign in.")
    lock_configuration()
    holder = Identity.objects.filter(issuer=issuer, subject=subject).first()
    if holder:
        raise Conflict(f"That subject is already linked to {holder.user.username}.")
    Identity.objects.filter(user=user).delete()
    users.shut_out(actor, user)
    _link(actor, user, issuer, subject)


def signs_in_there(user: User) -> bool:
    """While this holds, a password would be a way round the provider."""
    return Identity.objects.filter(user=user, issuer=current_issuer()).exists()


def is_linked(user: User, subject: str, issuer: str = "") -> bool:
    theirs = Identity.objects.filter(user=user, issuer=issuer or current_issuer())
    return is_subject(subject) and theirs.filter(subject=subject).exists()


def current_issuer() -> str:
    return str(settings.OIDC.issuer) if settings.OIDC else ""


def _add(configuration: Configuration, person: Person, role: Role) -> User | None:
    """None if the name is taken. A name or an address never proves whose an account is."""
    name = _username(person)
    if User.objects.filter(username__iexact=name).exists():
        return None
    user = users.add(PROVIDER, name, role)
    _link(PROVIDER, user, configuration.issuer, person.subject)
    with suppress(Invalid):  # They can give one on their account page.
        users.set_email(PROVIDER, user, person.email)
    return user


def _link(actor: Actor, user: User, issuer: str, subject: str) -> None:
    Identity.objects.create(user=user, issuer=issuer, subject=subject)
    audit.record("user.linked", actor, user=user.username, issuer=issuer, subject=subject)


def _renew(configuration: Configuration, user: User, role: str | None) -> None:
    identity, now = user.identity, timezone.now()
    was_admitted, identity.admitted = identity.admitted, role is not None
    identity.trusted_until = now + configuration.trust_time if role else now
    identity.save()
    if role is None and was_admitted:
        users.shut_out(PROVIDER, user)
        personal.turn_off(user)
        audit.record("user.access_ended", PROVIDER, user=user.username)
    if role and role != user.role and not is_agent(user.pk):
        # Not users.change, which refuses to demote the last admin.
        changes = {"role": {"from": user.role, "to": role}}
        user.role = role
        user.save(update_fields=["role"])
        # With no admin left, a link from the first start would work again, for any log's reader.
        Link.objects.filter(purpose=Link.Purpose.FIRST_ADMIN).delete()
        audit.record("user.changed", PROVIDER, user=user.username, changes=changes)


def _keep_groups_in_step(configuration: Configuration, user: User, theirs: frozenset[str]) -> None:
    for name in sorted(configuration.synced_groups):
        if group := people.group_named(name):
            groups.set_member(PROVIDER, group.pk, user.username, name in theirs)


def _username(person: Person) -> str:
    for given in (person.name, person.subject):
        plain = unicodedata.normalize("NFKD", given).encode("ascii", "ignore").decode()
        if name := re.sub(r"[^A-Za-z0-9@.+_-]+", "-", plain).strip("@.+_-")[:150]:
            return name
    return "user"
