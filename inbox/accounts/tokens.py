"""API tokens and one-time links. Each is shown once, and only its digest is kept."""

import hashlib
import secrets
from datetime import timedelta

from django.urls import reverse
from django.utils import timezone

from inbox.accounts.models import Link, Token, User
from reviewqueue import audit
from reviewqueue.core.access import Actor
from reviewqueue.core.locks import lock_configuration
from reviewqueue.core.transactions import write_transaction
from reviewqueue.lib.errors import Conflict, NotFound

LINK_LIFE = timedelta(days=3)


@write_transaction()
def create_token(actor: Actor, user: User, label: str = "") -> str:
    lock_configuration()
    if not User.objects.filter(pk=user.pk, is_active=True).exists():
        raise Conflict(f"{user.username} is deactivated, so a token of theirs would not work.")
    secret = f"rvi_{secrets.token_urlsafe(32)}"
    token = Token.objects.create(user=user, digest=_digest(secret), label=label, ending=secret[-4:])
    audit.record("token.created", actor, user=user.username, token=token.pk)
    return secret


@write_transaction()
def revoke_token(actor: Actor, user: User, token_id: int) -> None:
    lock_configuration()
    token = user.tokens.filter(pk=token_id).first()
    if token is None:
        raise NotFound(f"{user.username} has no such token. It may have been revoked.")
    token.delete()
    audit.record("token.revoked", actor, user=user.username, token=token_id)


def actor_for_token(secret: str) -> Actor | None:
    holder = User.objects.trusted().filter(tokens__digest=_digest(secret.strip())).first()
    return Actor.of(holder, "api") if holder else None


def create_link(purpose: Link.Purpose, user: User | None = None) -> str:
    """Its path."""
    secret = secrets.token_urlsafe(24)
    Link.objects.filter(expires_at__lt=timezone.now()).delete()
    Link.objects.create(
        purpose=purpose, user=user, digest=_digest(secret), expires_at=timezone.now() + LINK_LIFE
    )
    return reverse("welcome", args=[secret])


def find_link(secret: str) -> Link | None:
    links = Link.objects.filter(digest=_digest(secret), expires_at__gt=timezone.now())
    return links.select_related("user").first()


def _digest(secret: str) -> str:
    # No salt or stretching: these are long and random, unlike passwords.
    return hashlib.sha256(secret.encode("utf-8", "replace")).hexdigest()
