"""Adding, changing, trying and removing an inbox's channels."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from reviewqueue import audit
from reviewqueue.core.access import Actor, require_admin
from reviewqueue.core.locks import lock_configuration, lock_rows
from reviewqueue.core.secrets import seal
from reviewqueue.core.transactions import write_transaction
from reviewqueue.lib.errors import Invalid, NotFound
from reviewqueue.models import Channel, Group, Inbox, Message, Notice
from reviewqueue.notifications import apprise_urls, by_slack, by_webhook, sending
from reviewqueue.notifications.outbox import FOR_INBOXES, USUAL
from reviewqueue.sources import callback_signing

_CLEANERS = {Channel.Kind.WEBHOOK.value: by_webhook.clean, Channel.Kind.SLACK.value: by_slack.clean}


@dataclass(frozen=True)
class Settings:
    name: str
    url: str = field(repr=False)  # Blank keeps the stored one.
    occasions: Collection[str] = USUAL
    only_for: Any = None  # A user or a Group.


def of(inbox: Inbox) -> QuerySet[Channel]:
    return inbox.channels.filter(removed_at=None).order_by("pk")


def find(inbox: Inbox, channel_id: int) -> Channel:
    if channel := of(inbox).filter(pk=channel_id).first():
        return channel
    raise NotFound(f"{inbox.name} has no channel {channel_id}. It may have been removed.")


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
    return channel, secret


@write_transaction()
def change(actor: Actor, inbox: Inbox, channel_id: int, given: Settings) -> Channel:
    channel = _locked(actor, inbox, channel_id)
    _apply(inbox, channel, given)
    if given.url:
        channel.failure, channel.sent_at, channel.given_up_at = "", None, None
        sending.retry_now(channel)
    channel.save()
    channel.notices.filter(message=None).exclude(occasion__in=channel.occasions.split()).delete()
    _record("channel.changed", actor, channel, new_url=bool(given.url))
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
    channel.occasions = " ".join(each for each in FOR_INBOXES if each in given.occasions)
    if not channel.occasions:
        raise Invalid("Choose at least one thing to tell it about.", "occasions")
    is_group = isinstance(given.only_for, Group)
    channel.only_assigned = given.only_for is not None
    channel.group = given.only_for if is_group else None
    channel.assignee = None if is_group else given.only_for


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
