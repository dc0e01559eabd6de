"""Adding, changing, trying and removing an inbox's channels."""

import copy
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from reviewqueue import audit
from reviewqueue.core import people
from reviewqueue.core.access import Actor, require_admin
from reviewqueue.core.locks import lock_configuration, lock_rows
from reviewqueue.core.secrets import clean_signing_secret, seal, unseal
from reviewqueue.core.transactions import write_transaction
from reviewqueue.lib.errors import Invalid, NotFound
from reviewqueue.models import Channel, Group, Inbox, Message, Notice
from reviewqueue.notifications import apprise_urls, by_slack, by_webhook, sending
from reviewqueue.notifications.outbox import FOR_INBOXES, USUAL
from reviewqueue.sources import callback_signing

_CLEANERS = {Channel.Kind.WEBHOOK.value: by_webhook.clean, Channel.Kind.SLACK.value: by_slack.clean}
EVERYONE = "everyone"
NOBODY = "nobody"  # Its group was removed.


@dataclass(frozen=True)
class Settings:
    name: str
    url: str = field(repr=False)  # Blank keeps the stored one.
    occasions: Collection[str] = USUAL
    only_for: Any = None  # A user, a Group or NOBODY.
    signing_secret: str = field(default="", repr=False)  # Blank keeps it, or makes one.


def of(inbox: Inbox) -> QuerySet[Channel]:
    return inbox.channels.filter(removed_at=None).order_by("pk")


def find(inbox: Inbox, channel_id: int) -> Channel:
    if channel := of(inbox).filter(pk=channel_id).first():
        return channel
    raise NotFound(f"{inbox.name} has no channel {channel_id}. It may have been removed.")


def only_for_text(channel: Channel) -> str:
    """Whose items it is told about, as the API and the set-up file write it."""
    if channel.group:
        return f"group:{channel.group.name}"
    if channel.assignee:
        return f"user:{channel.assignee.username}"
    return NOBODY if channel.only_assigned else EVERYONE


def find_only_for(text: str) -> Any:
    """The reverse, for `Settings.only_for`."""
    kind, _, name = (each.strip() for each in text.partition(":"))
    if text in (EVERYONE, NOBODY):
        return None if text == EVERYONE else NOBODY
    if kind == "user":
        return people.find_user(name, "only_for")
    if kind != "group":
        raise Invalid("Write everyone, user:NAME or group:NAME.", "only_for")
    if group := people.group_named(name):
        return group
    raise Invalid(f"There is no group “{name[:100]}”. Add it first.", "only_for")


def would_change(inbox: Inbox, channel: Channel, given: Settings) -> bool:
    """Giving the stored URL again is no change here, though saving it restarts the sending."""

    def values(each: Channel) -> list[str]:
        url = given.url and unseal(each.sealed_url)
        secret = given.signing_secret and unseal(each.sealed_secret)
        return [each.name, each.occasions, only_for_text(each), url, secret]

    _apply(inbox, draft := copy.copy(channel), given)
    return values(draft) != values(channel)


@write_transaction()
def add(actor: Actor, inbox: Inbox, kind: str, given: Settings) -> tuple[Channel, str]:
    """Also gives a webhook's signing secret, this once."""
    require_admin(actor)
    lock_configuration()
    secret = callback_signing.new_secret() if kind == Channel.Kind.WEBHOOK else ""
    channel = Channel(inbox=inbox, kind=kind, sealed_secret=seal(secret) if secret else "")
    _apply(inbox, channel, given)
    channel.save()
    _record("channel.added", actor, channel)
    return channel, given.signing_secret or secret


@write_transaction()
def change(actor: Actor, inbox: Inbox, channel_id: int, given: Settings) -> Channel:
    channel = _locked(actor, inbox, channel_id)
    _apply(inbox, channel, given)
    if given.url:
        channel.failure, channel.sent_at, channel.given_up_at = "", None, None
        sending.retry_now(channel)
    channel.save()
    channel.notices.filter(message=None).exclude(occasion__in=channel.occasions.split()).delete()
    facts = {"new_secret": True} if given.signing_secret else {}
    _record("channel.changed", actor, channel, new_url=bool(given.url), **facts)
    return channel


@write_transaction()
def remove(actor: Actor, inbox: Inbox, channel_id: int) -> Channel:
    channel = _locked(actor, inbox, channel_id)
    _close([channel.pk])
    _record("channel.removed", actor, channel)
    return channel


def close_all(inbox: Inbox) -> None:
    """In the transaction that removes the inbox."""
    _close(lock_rows(of(inbox)))


def send_test(actor: Actor, channel: Channel) -> None:
    """Raises NotSent."""
    require_admin(actor)
    sending.send_test(channel)


def _locked(actor: Actor, inbox: Inbox, channel_id: int) -> Channel:
    require_admin(actor)
    lock_configuration()
    lock_rows(Channel.objects.filter(pk=channel_id))
    return find(inbox, channel_id)


def _apply(inbox: Inbox, channel: Channel, given: Settings) -> None:
    channel.name = " ".join(given.name.split())
    if not 0 < len(channel.name) <= 60 or not channel.name.isprintable() or "://" in channel.name:
        raise Invalid("Give it a name of up to 60 characters that is not its URL.", "name")
    if of(inbox).filter(name=channel.name).exclude(pk=channel.pk).exists():
        raise Invalid("This inbox already has a channel with that name. Choose another.", "name")
    if given.url or not channel.sealed_url:
        url = _CLEANERS.get(channel.kind, apprise_urls.clean)(given.url)
        channel.scheme, channel.sealed_url = url.partition(":")[0].lower(), seal(url)
    if given.signing_secret:
        if channel.kind != Channel.Kind.WEBHOOK:
            raise Invalid("Only a webhook has a signing secret.", "signing_secret")
        channel.sealed_secret = seal(clean_signing_secret(given.signing_secret))
    channel.occasions = " ".join(each for each in FOR_INBOXES if each in given.occasions)
    if not channel.occasions:
        raise Invalid("Choose at least one thing to tell it about.", "occasions")
    is_group = isinstance(given.only_for, Group)
    channel.only_assigned = given.only_for is not None
    channel.group = given.only_for if is_group else None
    channel.assignee = None if is_group or given.only_for == NOBODY else given.only_for


def _close(channel_ids: list[int]) -> None:
    closed = Channel.objects.filter(pk__in=channel_ids)
    closed.update(removed_at=timezone.now(), sealed_url="", sealed_secret="")
    Notice.objects.filter(channel__in=channel_ids).delete()
    Message.objects.filter(channel__in=channel_ids).delete()


def _record(kind: str, actor: Actor, channel: Channel, **facts: Any) -> None:
    audit.record(
        kind,
        actor,
        inbox=channel.inbox,
        channel=channel.pk,
        name=channel.name,
        through=channel.kind,
        scheme=channel.scheme,
        occasions=channel.occasions.split(),
        assignee=channel.assignee.username if channel.assignee else None,
        group=channel.group.name if channel.group else None,
        **facts,
    )
