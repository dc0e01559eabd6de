"""Sends what is due on each channel, and retries what fails."""

import logging
from collections.abc import Iterator
from datetime import datetime, timedelta

from django.db import DatabaseError, InterfaceError
from django.utils import timezone

from reviewqueue import audit
from reviewqueue.core import leases
from reviewqueue.core.access import WORKER
from reviewqueue.core.leases import Lease
from reviewqueue.core.locks import lock_rows
from reviewqueue.core.secrets import Undecryptable, unseal
from reviewqueue.core.transactions import write_transaction
from reviewqueue.db import release_connection
from reviewqueue.models import Channel, Message
from reviewqueue.notifications import by_apprise, by_slack, by_webhook, grouping
from reviewqueue.notifications.failures import NotSent
from reviewqueue.notifications.news import News
from reviewqueue.notifications.ways import WAYS

logger = logging.getLogger(__name__)

FIRST_RETRY = timedelta(seconds=5)
# Short, because whatever happens next waits behind the message that is failing.
LONGEST_RETRY = timedelta(minutes=10)
GIVE_UP_AFTER = timedelta(hours=24)


def claim_due() -> Iterator[Lease]:
    """The lease of each channel that has something to send."""
    for channel_id in [*_channels_due(timezone.now()), *grouping.ripe_channels()]:
        if lease := Lease.take(Channel.objects.filter(removed_at=None), channel_id):
            yield lease


def send(channel: Channel, news: News) -> None:
    """One attempt. Raises NotSent."""
    if person := channel.person:
        way = WAYS[channel.way]
        if obstacle := way.obstacle(person):
            raise NotSent(obstacle)
        release_connection()
        way.send(person, news)
        return
    try:
        url = unseal(channel.sealed_url)
        secret = unseal(channel.sealed_secret) if channel.sealed_secret else ""
    except Undecryptable:
        raise NotSent(
            "This channel's URL cannot be decrypted. Give every process the same "
            "REVIEW_INBOX_ENCRYPTION_KEY, or remove the channel and add it again."
        ) from None
    release_connection()
    if channel.kind == Channel.Kind.WEBHOOK:
        by_webhook.send(url, secret, news)
    elif channel.kind == Channel.Kind.SLACK:
        by_slack.send_to(channel, url.removeprefix(by_slack.SCHEME), news)
    else:
        by_apprise.send(url, news)


def send_test(channel: Channel) -> None:
    """Raises NotSent."""
    send(channel, News(channel.inbox, is_test=True))
    with write_transaction():
        row = Channel.objects.filter(pk=channel.pk)
        lock_rows(row)
        row.update(sent_at=timezone.now(), failure="", given_up_at=None)
        retry_now(channel)


def retry_now(channel: Channel) -> None:
    Message.objects.filter(channel=channel).update(due_at=timezone.now())


def _channels_due(now: datetime) -> list[int]:
    due = Message.objects.filter(leases.unleased("channel__", now), due_at__lte=now)
    return list(due.values_list("channel_id", flat=True))


def send_next(lease: Lease) -> None:
    with write_transaction():
        lease.confirm()
        channel = Channel.objects.select_related("inbox", "person").get(pk=lease.pk)
        message = Message.objects.filter(channel=channel).first()
        message = message or grouping.make_message(channel)
    if message is None or message.due_at > timezone.now():
        return
    try:
        if (news := News.of(message, channel)).total:
            send(channel, news)
    except NotSent as failure:
        _put_off(lease, channel, message, failure)
    except (DatabaseError, InterfaceError):
        raise
    except Exception:
        logger.exception("A notification for channel %s met an unexpected error.", channel.pk)
        unexpected = NotSent("The worker met an unexpected error. Its log has the details.")
        _put_off(lease, channel, message, unexpected)
    else:
        with write_transaction():
            lease.update(sent_at=timezone.now(), failure="")
            message.delete()


@write_transaction()
def _put_off(lease: Lease, channel: Channel, message: Message, failure: NotSent) -> None:
    now = timezone.now()
    lease.update(failure=str(failure))
    if now - message.made_at < GIVE_UP_AFTER:
        due_at = now + max(retry_wait(message.attempts), timedelta(seconds=failure.retry_after))
        Message.objects.filter(pk=message.pk).update(due_at=due_at, attempts=message.attempts + 1)
        return
    items = message.notices.values("item_id").distinct().count()
    lease.update(given_up_at=now)
    message.delete()
    record_giving_up(channel, items)


def retry_wait(attempts: int) -> timedelta:
    return min(FIRST_RETRY * (1 << min(attempts, 10)), LONGEST_RETRY)


def record_giving_up(channel: Channel, items: int) -> None:
    audit.record(
        "notification.given_up",
        WORKER,
        inbox=channel.inbox,
        channel=channel.pk,
        name=channel.person.username if channel.person else channel.name,
        items=items,
    )
    logger.warning("Gave up on a notification for channel %s.", channel.pk)
