"""Sends each item's messages, and keeps them up to date as the item changes."""

import logging
from collections.abc import Iterator
from datetime import timedelta
from itertools import islice

from django.db import DatabaseError, InterfaceError
from django.db.models import F, Max, Q, QuerySet
from django.utils import timezone

from reviewqueue.core.leases import Lease
from reviewqueue.core.transactions import write_transaction
from reviewqueue.lib import jsontext
from reviewqueue.models import AuditEvent, Channel, Item, SlackPost, SlackSender
from reviewqueue.notifications import sending, slack_api
from reviewqueue.notifications.failures import NotSent
from reviewqueue.notifications.slack_api import RATE_LIMITED
from reviewqueue.slack.drawing import WITHDRAWN, Drawing, draw

logger = logging.getLogger(__name__)

DRAWN_PER_PASS = 200
MOST_ATTEMPTS = 150  # About a day.
# An item's change can commit this long after the time that it carries.
_COMMIT_LAG = timedelta(minutes=1)
_SETTINGS = r"^(inbox|member|rule|policy|group|user\.(changed|reset|access|linked|slack))"
_BLOCKS_REFUSED = ("invalid_blocks", "msg_blocks_too_long", "msg_too_long")
_GONE = ("message_not_found", "channel_not_found", "cant_update_message", "edit_window_closed")


def claim() -> Iterator[Lease]:
    """The sender's lease, if there may be something to send."""
    if slack_api.obstacle() or not SlackPost.objects.exists():
        return
    sender, now = slack_api.sender(), timezone.now()
    has_work = (
        SlackPost.objects.filter(due_at__lte=now).exists()
        or AuditEvent.objects.filter(sequence__gt=sender.sequence).exists()
        or _of_changed_items(sender).exists()
    )
    if (
        has_work
        and sender.paused_until <= now
        and (lease := Lease.take(SlackSender.objects.all(), 1))
    ):
        yield lease


def send_due(lease: Lease) -> None:
    """A pass a second, with one call for each recipient, is what Slack allows."""
    _mark_changed(lease)
    due = SlackPost.objects.filter(due_at__lte=timezone.now()).order_by("due_at", "pk")
    served: set[str] = set()
    waiting = (_loaded(pk) for pk, to in due.values_list("pk", "recipient") if to not in served)
    for post in islice(filter(None, waiting), DRAWN_PER_PASS):
        try:
            if _bring_up_to_date(lease, post):
                served.add(post.recipient)
        except NotSent as failure:
            if getattr(failure, "code", "") == RATE_LIMITED:
                return
            served.add(post.recipient)
            _put_off(post, failure)
        except (Lease.Lost, DatabaseError, InterfaceError):
            raise
        except Exception:
            logger.exception("The Slack message for item %s could not be drawn.", post.item_id)
            _put_off(post, NotSent("The worker met an unexpected error. Its log has the details."))


def _loaded(post_id: int) -> SlackPost | None:
    return SlackPost.objects.select_related("channel__person", "item").filter(pk=post_id).first()


def _mark_changed(lease: Lease) -> None:
    """Finds changed items in the record, so that the code that decides need not know of Slack."""
    sender, now = slack_api.sender(), timezone.now()
    last = AuditEvent.objects.aggregate(last=Max("sequence"))["last"] or 0
    events = AuditEvent.objects.filter(sequence__gt=sender.sequence, sequence__lte=last)
    idle = SlackPost.objects.filter(due_at=None)
    still_open = idle.filter(item__status=Item.Status.OPEN)
    if not events.filter(item=None, kind__regex=_SETTINGS).exists():
        signed_in = events.filter(kind="user.signed_in").values("actor")
        still_open = still_open.filter(channel__person__username__in=signed_in)
    for posts in (
        idle.filter(item__in=events.values("item")),
        _of_changed_items(sender),
        still_open,
    ):
        if posts.exists():  # Looking takes no write lock.
            posts.update(due_at=now)
    lease.update(sequence=last, looked_at=now)


def _of_changed_items(sender: SlackSender) -> QuerySet[SlackPost]:
    recent = Q(due_at=None, item__changed_at__gt=sender.looked_at - _COMMIT_LAG)
    return SlackPost.objects.filter(recent).exclude(item_changed_at=F("item__changed_at"))


def _bring_up_to_date(lease: Lease, post: SlackPost) -> bool:
    """Whether that took a call to Slack."""
    row = SlackPost.objects.filter(pk=post.pk)
    drawing = draw(post)
    if not post.ts and (drawing is None or post.channel.removed_at):
        row.delete()
        return False
    if drawing is None or (post.channel.removed_at and post.channel.inbox_id):
        drawing = Drawing(WITHDRAWN)
    digest = jsontext.digest(drawing.message.blocks)
    if digest != post.drawn:
        with write_transaction():
            lease.confirm()
            # First, since a click can come before Slack's answer.
            row.update(version=drawing.version or post.version)
        try:
            _send(post, drawing)
        except slack_api.SlackRefused as refusal:
            if drawing.version and refusal.code in _BLOCKS_REFUSED:
                row.update(too_large=True)
            elif post.ts and refusal.code in _GONE:
                row.delete()
            else:
                raise
            return True
    row.update(drawn=digest, item_changed_at=post.item.changed_at, attempts=0)
    row.filter(key=post.key).update(due_at=None)  # Unless it was clicked meanwhile.
    return digest != post.drawn


def _send(post: SlackPost, drawing: Drawing) -> None:
    if post.ts:
        slack_api.update(post.conversation, post.ts, drawing.message)
    else:
        conversation, ts = slack_api.post(post.recipient, drawing.message)
        SlackPost.objects.filter(pk=post.pk).update(conversation=conversation, ts=ts)
    Channel.objects.filter(pk=post.channel_id).exclude(failure="").update(failure="")


@write_transaction()
def _put_off(post: SlackPost, failure: NotSent) -> None:
    now, channel = timezone.now(), Channel.objects.filter(pk=post.channel_id, removed_at=None)
    row = SlackPost.objects.filter(pk=post.pk)
    channel.update(failure=str(failure))
    if post.attempts < MOST_ATTEMPTS:
        row.update(due_at=now + sending.retry_wait(post.attempts), attempts=post.attempts + 1)
        return
    channel.update(given_up_at=now)
    row.delete()
    sending.record_giving_up(post.channel, items=1)
