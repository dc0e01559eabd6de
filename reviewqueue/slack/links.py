"""Links a user to their Slack identity. A name or an address never proves one.

They take a code from their account page to Slack, which says who typed it. Then they confirm that
identity here, so neither a code that was seen nor one that was sent to them links anyone.
"""

import secrets
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.contrib.auth import get_user_model
from django.db.models import Q, QuerySet
from django.utils import timezone

from reviewqueue import audit
from reviewqueue.core.access import Actor
from reviewqueue.core.locks import lock_configuration
from reviewqueue.core.transactions import write_transaction
from reviewqueue.lib.errors import Conflict, Invalid
from reviewqueue.lib.jsontext import storable
from reviewqueue.models import SlackLink
from reviewqueue.models.decisions import VIA_SLACK
from reviewqueue.notifications import by_slack, personal, slack_api

LIFE = timedelta(minutes=15)
_ALPHABET = "ABCDEFGHJKMNPQRSTVWXYZ23456789"


@dataclass(frozen=True)
class Member:
    """As Slack names whoever clicked or typed."""

    team_id: str
    member_id: str


def of(user_id: int | None) -> SlackLink | None:
    """Confirmed, or on its way there."""
    current = Q(confirmed_at__isnull=False) | Q(started_at__gt=timezone.now() - LIFE)
    return SlackLink.objects.filter(current, user=user_id).first()


def confirmed() -> QuerySet[SlackLink]:
    return SlackLink.objects.exclude(confirmed_at=None).select_related("user")


def user_of(member: Member) -> Any | None:
    link = confirmed().filter(team_id=member.team_id, member_id=member.member_id).first()
    return link.user if link else None


def actor_for(user: Any) -> Actor | None:
    """None while they could not use a token of theirs either."""
    trusted = get_user_model().objects.trusted().filter(pk=user.pk).first()
    return Actor.of(trusted, VIA_SLACK) if trusted else None


@write_transaction()
def start(user: Any) -> str:
    if reason := slack_api.obstacle():
        raise Conflict(reason)
    lock_configuration()
    if by_slack.link_of(user):
        raise Conflict("Your Slack account is linked already. Unlink it first.")
    code = "-".join("".join(secrets.choice(_ALPHABET) for _ in range(4)) for _ in range(3))
    SlackLink(user=user, code=code).save()
    return code


@write_transaction()
def propose(code: str, member: Member, team_name: str, member_name: str) -> str:
    """Gives the name of the user whose code it is."""
    lock_configuration()
    waiting = SlackLink.objects.exclude(code="").filter(started_at__gt=timezone.now() - LIFE)
    link = waiting.filter(code=storable(code.upper(), 30)).first()
    if link is None:
        raise Invalid(
            "That code is mistyped, used or expired. Get one under Slack on your account page in "
            "Review Inbox."
        )
    _require_free(member)
    link.code, link.team_id, link.member_id = "", member.team_id, member.member_id
    link.team_name, link.member_name = storable(team_name, 100), storable(member_name, 100)
    link.save()
    return link.user.username


@write_transaction()
def confirm(actor: Actor, identity: str) -> None:
    """`identity` is the one that their page showed."""
    lock_configuration()
    link = of(actor.user_id)
    if link is None or not link.member_id or link.identity != identity:
        raise Conflict("That request has expired or was replaced, so nothing was linked.")
    if link.confirmed_at:
        return
    _require_free(Member(link.team_id, link.member_id))
    link.confirmed_at = timezone.now()
    link.save()
    _record("user.slack_linked", actor, link)


@write_transaction()
def unlink(actor: Actor, user: Any) -> None:
    """Also drops a link that was begun."""
    lock_configuration()
    if link := by_slack.link_of(user):
        personal.turn_off(user, by_slack.WAY)
        _record("user.slack_unlinked", actor, link)
    SlackLink.objects.filter(user=user).delete()


def _require_free(member: Member) -> None:
    if other := user_of(member):
        raise Conflict(
            f"This Slack account is linked to {other.username}. Unlink it on that account's page "
            "first."
        )


def _record(kind: str, actor: Actor, link: SlackLink) -> None:
    audit.record(kind, actor, user=link.user.username, team=link.team_id, member=link.member_id)
