"""Adds and changes users, on the record."""

from typing import Any

from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.core.validators import validate_email

from inbox.accounts.models import Identity, User
from reviewqueue import audit
from reviewqueue.core.access import Actor, Role, is_agent, require_admin
from reviewqueue.core.locks import lock_configuration
from reviewqueue.core.transactions import write_transaction
from reviewqueue.lib.errors import Conflict, Invalid, NotFound
from reviewqueue.notifications import personal
from reviewqueue.slack import links as slack_links


def find(username: str) -> User:
    try:
        return User.objects.get_by_natural_key(username)
    except User.DoesNotExist:
        raise NotFound(f"There is no user {username!r}.") from None


def add(
    actor: Actor, username: str, role: Role, password: str | None = None, email: str = ""
) -> User:
    """Without a password, they can sign in only after following a link."""
    require_admin(actor)
    user = User(username=username.strip(), role=role, email=clean_email(email))
    user.set_unusable_password()
    try:
        user.clean_fields()
    except ValidationError as error:
        raise Invalid(f"That user name cannot be used. {error.messages[0]}", "username") from None
    if password is not None:
        _give_password(user, password)
    with write_transaction():
        lock_configuration()
        if User.objects.filter(username__iexact=user.username).exists():
            raise Invalid(f"There is already a user named {user.username}.", "username")
        user.save()
        facts: dict[str, Any] = {"email": user.email} if user.email else {}
        audit.record("user.added", actor, user=user.username, role=role.value, **facts)
    return user


@write_transaction()
def change(
    actor: Actor, user: User, *, role: Role | None = None, active: bool | None = None
) -> None:
    require_admin(actor)
    lock_configuration()
    user.refresh_from_db()
    if role and role != user.role and is_agent(user.pk):
        raise Conflict(
            f"{user.username} is an agent, and an agent never decides. "
            "Remove it from its inboxes first."
        )
    before = {"role": user.role, "active": user.is_active}
    user.role = role or user.role
    user.is_active = user.is_active if active is None else active
    after = {"role": str(user.role), "active": user.is_active}
    if before == after:
        return
    user.save(update_fields=["role", "is_active"])
    if before["role"] == Role.ADMIN and not has_admin():
        raise Conflict(f"{user.username} is the only admin. Make someone else an admin first.")
    if not user.is_active:
        # Or activating them again would bring back every old session and token.
        shut_out(actor, user)
    changes = {
        key: {"from": before[key], "to": to} for key, to in after.items() if to != before[key]
    }
    audit.record("user.changed", actor, user=user.username, changes=changes)


@write_transaction()
def set_email(actor: Actor, user: User, email: str) -> None:
    """One's own, or as an admin anyone's. Blank removes it."""
    if actor.user_id != user.pk:
        require_admin(actor)
    email = clean_email(email)
    lock_configuration()
    user.refresh_from_db()
    if email == user.email:
        return
    changes = {"email": {"from": user.email, "to": email}}
    user.email = email
    user.save(update_fields=["email"])
    if not email:
        personal.turn_off(user, "email")
    audit.record("user.changed", actor, user=user.username, changes=changes)


def clean_email(typed: str) -> str:
    if not (email := typed.strip()):
        return ""
    try:
        validate_email(email)
        # Django takes a quoted name with control characters, and a domain that cannot be encoded.
        email.rpartition("@")[2].encode("idna")
        if len(email) <= 254 and email.isprintable() and '"' not in email:
            return email
    except (ValidationError, UnicodeError):
        pass
    raise Invalid("Give one email address, like finance@example.com.", "email")


@write_transaction()
def reset(actor: Actor, user: User) -> None:
    """Their password, sessions, tokens, links and Slack account all stop working."""
    require_admin(actor)
    lock_configuration()
    shut_out(actor, user)
    audit.record("user.reset", actor, user=user.username)


def set_own_password(user: User, password: str) -> None:
    unchanged = User.objects.filter(pk=user.pk, password=user.password)
    _give_password(user, password)
    with write_transaction():
        lock_configuration()
        if not unchanged.update(password=user.password):
            raise Conflict("This account was reset meanwhile, so the password was not changed.")
        Identity.objects.filter(user=user).delete()  # Of a provider that is no longer used.
        audit.record("user.password_set", Actor.of(user, "browser"), user=user.username)


def has_admin() -> bool:
    return User.objects.filter(role=Role.ADMIN, is_active=True).exists()


def shut_out(actor: Actor, user: User) -> None:
    user.set_unusable_password()  # A session lasts only as long as its password.
    user.save(update_fields=["password"])
    user.tokens.all().delete()
    user.links.all().delete()
    slack_links.unlink(actor, user)


def _give_password(user: User, password: str) -> None:
    try:
        validate_password(password, user)
    except ValidationError as error:
        raise Invalid(" ".join(error.messages), "password") from None
    user.set_password(password)
