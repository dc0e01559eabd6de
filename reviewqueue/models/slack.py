"""None of these hold an agent's words: a message is drawn from its item each time."""

import uuid

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.utils import timezone

from reviewqueue.models.fields import erasable, permanent
from reviewqueue.models.items import Item
from reviewqueue.models.notifications import Channel
from reviewqueue.models.workers import Leased


class SlackLink(models.Model):
    """Who a user is in Slack. It proves nothing until they have confirmed it here."""

    user = models.OneToOneField(
        settings.AUTH_USER_MODEL, models.CASCADE, primary_key=True, related_name="slack_link"
    )
    # What they type in Slack. It only proposes an identity, so it need not be kept as a digest.
    code = permanent(models.CharField(max_length=20, blank=True))
    started_at = models.DateTimeField(default=timezone.now)
    team_id = permanent(models.CharField(max_length=32, blank=True))
    member_id = permanent(models.CharField(max_length=32, blank=True))
    # For people to recognise it by.
    team_name = permanent(models.CharField(max_length=100, blank=True))
    member_name = permanent(models.CharField(max_length=100, blank=True))
    confirmed_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["team_id", "member_id"],
                condition=Q(confirmed_at__isnull=False),
                name="one_user_per_slack_member",
            )
        ]

    @property
    def identity(self) -> str:
        return f"{self.team_id}/{self.member_id}"


class SlackPost(models.Model):
    """A message about one item, which the worker sends and then keeps up to date."""

    channel = models.ForeignKey(Channel, models.CASCADE, related_name="+", db_index=False)
    item = models.ForeignKey(Item, models.CASCADE, related_name="+")
    news_key = models.UUIDField()
    recipient = permanent(models.CharField(max_length=32))  # Slack's id of a member or a channel.
    lead = permanent(models.TextField())  # Why they are told, such as "Your turn to approve".
    made_at = models.DateTimeField(default=timezone.now)

    # Its buttons carry this. A click replaces it, so that no click can be used twice.
    key = models.UUIDField(default=uuid.uuid4, unique=True)
    # Of the values that it showed. It never shows others: they could change under a finger.
    version = erasable(models.CharField(max_length=64, blank=True))
    too_large = models.BooleanField(default=False)  # Slack refused its values.

    # Slack's address of it, once it has been sent.
    conversation = permanent(models.CharField(max_length=32, blank=True))
    ts = permanent(models.CharField(max_length=32, blank=True))
    drawn = erasable(models.CharField(max_length=64, blank=True))  # A digest of what it shows.
    item_changed_at = models.DateTimeField(null=True)  # When it was last drawn.
    due_at = models.DateTimeField(null=True, default=timezone.now, db_index=True)
    attempts = models.PositiveIntegerField(default=0)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["channel", "news_key", "item"], name="one_post_per_news"
            )
        ]

    @staticmethod
    def erased_with(item: Item) -> Q:
        return Q(item=item)


class SlackSender(Leased):
    """The one row whose lease lets a worker send posts, since Slack's limits are for the app."""

    id = models.PositiveSmallIntegerField(primary_key=True, default=1)
    sequence = models.PositiveBigIntegerField(default=0)  # Of the last event that posts follow.
    looked_at = models.DateTimeField(default=timezone.now)
    paused_until = models.DateTimeField(default=timezone.now)  # By a rate limit.

    class Meta:
        constraints = [models.CheckConstraint(condition=Q(id=1), name="one_slack_sender")]
